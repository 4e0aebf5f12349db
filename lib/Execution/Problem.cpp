//===- Problem.cpp - A matmul from flags alone ----------------------------===//
//
// The function is written as text, so that it takes the path of any input file,
// and a diagnostic can quote its line.
//
//===----------------------------------------------------------------------===//

#include "Execution/Problem.h"

#include "Execution/Errors.h"
#include "Execution/Signature.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

struct NamedType {
  StringLiteral name;
  ElementType type, defaultResult;
};
constexpr NamedType kOperandTypes[] = {
    {"f16", TILEGEMM_F16, TILEGEMM_F16},
    {"bf16", TILEGEMM_BF16, TILEGEMM_BF16},
    {"tf32", TILEGEMM_F32, TILEGEMM_F32},
    {"f32", TILEGEMM_F32, TILEGEMM_F32},
    {"f64", TILEGEMM_F64, TILEGEMM_F64},
    {"i8", TILEGEMM_I8, TILEGEMM_I32},
    {"u8", TILEGEMM_I8, TILEGEMM_I32},
    {"e4m3", TILEGEMM_F8E4M3, TILEGEMM_BF16},
    {"e5m2", TILEGEMM_F8E5M2, TILEGEMM_BF16},
};
constexpr std::pair<StringLiteral, ElementType> kResultTypes[] = {
    {"f16", TILEGEMM_F16}, {"bf16", TILEGEMM_BF16},   {"f32", TILEGEMM_F32},
    {"f64", TILEGEMM_F64}, {"e4m3", TILEGEMM_F8E4M3}, {"e5m2", TILEGEMM_F8E5M2},
    {"i8", TILEGEMM_I8},   {"i16", TILEGEMM_I16},     {"i32", TILEGEMM_I32},
    {"i64", TILEGEMM_I64},
};

/// Dimensions are the letters b, m, n and k, and a tensor is a word of them.
class Writer {
public:
  Writer(const ProblemOptions &options, const Shape &sizes, ElementType operand,
         ElementType result)
      : options(options), sizes(sizes), operand(operand), result(result) {
    std::string batch = sizes.size() == 4 ? "b" : "";
    loops = batch + "mnk";
    a = batch + (options.layout[0] == 'n' ? "mk" : "km");
    b = batch + (options.layout[1] == 'n' ? "kn" : "nk");
    c = batch + "mn";
  }

  Problem write() {
    // linalg converts the operands to the type that it sums in. Where that
    // would round them, sum in a wide type and round afterwards.
    bool holdsOperands = isInteger(result) || result == operand ||
                         getBytes(result) > getBytes(operand);
    ElementType wide = operand == TILEGEMM_F64 ? TILEGEMM_F64 : TILEGEMM_F32;

    os << formatv("func.func @matmul(%a: {0}, %b: {1}) -> {2} {{\n",
                  getType(a, operand), getType(b, operand), getType(c, result));
    writeDynamicSizes();
    writeProduct(holdsOperands ? result : wide);
    if (!holdsOperands)
      writeRounding(wide);
    os << formatv("  return {0} : {1}\n", holdsOperands ? "%sum" : "%rounded",
                  getType(c, result))
       << "}\n";
    return {source, {getShape(a), getShape(b)}, options.dtype == "tf32"};
  }

private:
  Shape getShape(StringRef tensor) const {
    return Shape(
        map_range(tensor, [&](char d) { return sizes[loops.find(d)]; }));
  }

  std::string getType(StringRef tensor, ElementType element) const {
    std::string text = "tensor<";
    for (int64_t size : getShape(tensor))
      text += (options.dynamic ? "?" : std::to_string(size)) + "x";
    return text + getName(element).str() + ">";
  }

  static std::string list(StringRef letters, const std::string &prefix = "") {
    return join(map_range(letters, [&](char d) { return prefix + d; }), ", ");
  }

  static std::string getMap(StringRef from, StringRef to) {
    return formatv("affine_map<({0}) -> ({1})>", list(from), list(to));
  }

  std::string getEmpty(ElementType element) const {
    return formatv("tensor.empty({0}) : {1}",
                   options.dynamic ? list(c, "%size_") : "",
                   getType(c, element));
  }

  void writeDynamicSizes() {
    if (!options.dynamic)
      return;
    for (char d : c) {
      StringRef holder = d == 'n' ? b : a;
      os << formatv("  %axis_{0} = arith.constant {1} : index\n"
                    "  %size_{0} = tensor.dim {2}, %axis_{0} : {3}\n",
                    d, holder.find(d), d == 'n' ? "%b" : "%a",
                    getType(holder, operand));
    }
  }

  void writeProduct(ElementType sum) {
    std::string type = getType(c, sum);
    os << formatv("  %zero = arith.constant {0} : {1}\n"
                  "  %empty = {2}\n"
                  "  %init = linalg.fill ins(%zero : {1}) outs(%empty : {3}) "
                  "-> {3}\n",
                  isInteger(sum) ? "0" : "0.0", getName(sum), getEmpty(sum),
                  type);
    os << formatv("  %sum = linalg.{0}\n"
                  "      indexing_maps = [{1}, {2}, {3}]\n",
                  sizes.size() == 4 ? "batch_matmul" : "matmul",
                  getMap(loops, a), getMap(loops, b), getMap(loops, c));
    if (options.dtype == "u8")
      os << "      {cast = #linalg.type_fn<cast_unsigned>}\n";
    os << formatv("      ins(%a, %b : {0}, {1}) outs(%init : {2}) -> {2}\n",
                  getType(a, operand), getType(b, operand), type);
  }

  void writeRounding(ElementType sum) {
    SmallVector<StringRef> iterators(c.size(), "\"parallel\"");
    os << formatv("  %narrow = {0}\n"
                  "  %rounded = linalg.generic {{indexing_maps = [{1}, {1}], "
                  "iterator_types = [{2}]",
                  getEmpty(result), getMap(c, c), join(iterators, ", "))
       << "}\n"
       << formatv("      ins(%sum : {0}) outs(%narrow : {1}) {{\n"
                  "  ^bb0(%in: {2}, %out: {3}):\n"
                  "    %value = arith.truncf %in : {2} to {3}\n"
                  "    linalg.yield %value : {3}\n",
                  getType(c, sum), getType(c, result), getName(sum),
                  getName(result))
       << "  } -> " << getType(c, result) << "\n";
  }

  const ProblemOptions &options;
  const Shape &sizes;
  ElementType operand, result;
  std::string loops, a, b, c;
  std::string source;
  raw_string_ostream os{source};
};

} // namespace

static Expected<ElementType> chooseResultType(const NamedType &operand,
                                              StringRef name) {
  if (name.empty())
    return operand.defaultResult;
  const auto *result =
      find_if(kResultTypes, [&](auto entry) { return entry.first == name; });
  if (result == std::end(kResultTypes))
    return makeError("unknown --out-dtype '{0}'; choose from {1}", name,
                     join(make_first_range(kResultTypes), ", "));
  if (isInteger(result->second) != isInteger(operand.type))
    return makeError("a product of {0} cannot have a result of {1}: both must "
                     "be integers, or both floats",
                     operand.name, name);
  return result->second;
}

Expected<Problem> exec::generateProblem(const ProblemOptions &options) {
  std::optional<Shape> sizes = parseShape(options.shape);
  if (!sizes || sizes->size() < 3 || sizes->size() > 4)
    return makeError("--shape must be MxNxK or BxMxNxK, not '{0}'",
                     options.shape);
  if (!is_contained({"nn", "nt", "tn", "tt"}, options.layout))
    return makeError("unknown --layout '{0}'; choose from nn, nt, tn, tt",
                     options.layout);
  auto names = map_range(kOperandTypes,
                         [](const NamedType &entry) { return entry.name; });
  const NamedType *operand = find(names, options.dtype).getCurrent();
  if (operand == std::end(kOperandTypes))
    return makeError("unknown --dtype '{0}'; choose from {1}", options.dtype,
                     join(names, ", "));
  Expected<ElementType> result = chooseResultType(*operand, options.outDtype);
  if (!result)
    return result.takeError();
  return Writer(options, *sizes, operand->type, *result).write();
}
