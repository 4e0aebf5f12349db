//===- Signature.cpp - What a function takes and returns ------------------===//
//
// Parses what the user says of a tensor, and holds it against the IR's type.
//
//===----------------------------------------------------------------------===//

#include "Execution/Signature.h"

#include "Execution/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// Beyond any memory, and far enough from 2^63 to compute with.
static constexpr int64_t kMaxElements = int64_t(1) << 48;

std::optional<Shape> exec::parseShape(StringRef text) {
  Shape shape;
  for (StringRef part : split(text, 'x')) {
    int64_t size;
    if (part.getAsInteger(10, size) || size < 0)
      return std::nullopt;
    shape.push_back(size);
  }
  return shape;
}

Expected<TensorSpec> exec::parseTensorSpec(StringRef text) {
  TensorSpec spec;
  // Options are taken from the end, since a file's name may hold a comma.
  while (true) {
    size_t comma = text.rfind(',');
    StringRef option = comma == StringRef::npos ? text : text.substr(comma + 1);
    if (option.consume_front("strides=")) {
      spec.strides = parseShape(option);
      if (!spec.strides)
        return makeError("strides must look like 64x1, not '{0}'", option);
    } else if (option.consume_front("offset=")) {
      if (option.getAsInteger(10, spec.offset.emplace()) || *spec.offset < 0)
        return makeError("an offset must be a count of elements, not '{0}'",
                         option);
    } else {
      break;
    }
    text = text.take_front(comma == StringRef::npos ? 0 : comma);
  }

  if (spec.offset > kMaxElements)
    return makeError("an offset must be at most 2^48");
  if (text.ends_with(".npy")) {
    spec.path = text;
  } else if (!text.empty()) {
    spec.shape = parseShape(text);
    if (!spec.shape)
      return makeError("'{0}' is neither a .npy file nor sizes such as 13x41",
                       text);
  }
  return spec;
}

static std::string formatPattern(ArrayRef<int64_t> pattern) {
  auto format = [](int64_t value) {
    return value == TILEGEMM_DYNAMIC ? "?" : std::to_string(value);
  };
  return pattern.empty() ? "()" : join(map_range(pattern, format), "x");
}

static bool matches(ArrayRef<int64_t> pattern, ArrayRef<int64_t> values) {
  return llvm::equal(pattern, values, [](int64_t expected, int64_t value) {
    return expected == TILEGEMM_DYNAMIC || expected == value;
  });
}

/// Gives each open stride, last first, the least value beyond all the others.
static Shape completeStrides(ArrayRef<int64_t> shape, Shape strides) {
  int64_t next = 1;
  for (auto [size, stride] : zip_equal(shape, strides))
    if (stride != TILEGEMM_DYNAMIC)
      next = std::max(next, countElements({size, stride}));
  for (size_t d = shape.size(); d-- > 0;) {
    if (strides[d] != TILEGEMM_DYNAMIC)
      continue;
    strides[d] = next;
    next = countElements({next, std::max<int64_t>(shape[d], 1)});
  }
  return strides;
}

Expected<Placement> exec::place(const TensorType &type,
                                const TensorSpec &spec) {
  if (type.scalar)
    return Placement{type.element,
                     {},
                     {},
                     0,
                     spec.scalar.value_or(0),
                     type.scalar == ScalarKind::Flag};
  Shape shape = spec.shape.value_or(type.shape);
  if (is_contained(shape, TILEGEMM_DYNAMIC))
    return makeError("has the dynamic sizes {0}; give them with --input",
                     formatPattern(shape));
  if (!matches(type.shape, shape))
    return makeError("must have sizes {0}, but {1} has {2}",
                     formatPattern(type.shape),
                     spec.path.empty() ? "its input" : "'" + spec.path + "'",
                     formatShape(shape));

  Shape pattern = type.strides.value_or(getCompactStrides(shape));
  if (any_of(pattern, [](int64_t s) { return s < 0 && s != TILEGEMM_DYNAMIC; }))
    return makeError("has a negative stride");
  // As in the runtime, a stride that leads to no second element may be any.
  std::optional<Shape> strides = spec.strides;
  if (strides && strides->size() == shape.size())
    for (auto [size, stride, fixed] : zip_equal(shape, *strides, pattern))
      if (fixed != TILEGEMM_DYNAMIC && (size == 1 || is_contained(shape, 0)))
        stride = fixed;
  if (strides && !matches(pattern, *strides))
    return makeError("must have strides {0}, but was given {1}",
                     formatPattern(pattern), formatShape(*spec.strides));

  Placement placement{type.element, shape,
                      strides.value_or(completeStrides(shape, pattern)),
                      spec.offset.value_or(std::max<int64_t>(type.offset, 0))};
  placement.narrow = type.narrow;
  for (ArrayRef<int64_t> values :
       {ArrayRef(placement.shape), ArrayRef(placement.strides)})
    if (any_of(values, [](int64_t value) { return value > kMaxElements; }))
      return makeError("has a size or stride above 2^48");
  if (std::max({placement.getSpan(), countElements(shape), type.offset}) >
      kMaxElements)
    return makeError("spans more than 2^48 elements");
  return placement;
}
