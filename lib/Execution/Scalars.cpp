//===- Scalars.cpp - Scalar arguments -------------------------------------===//
//
// Integers are parsed as such, since a double does not hold every i64.
//
//===----------------------------------------------------------------------===//

#include "Execution/Scalars.h"

#include "Execution/Errors.h"
#include "Execution/Npy.h"
#include "Execution/RandomData.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static int64_t getBits(const HostTensor &scalar) {
  int64_t bits = 0;
  std::memcpy(&bits, scalar.data(), getBytes(scalar.getType()));
  return bits;
}

static Expected<int64_t> readBits(ElementType type, StringRef text) {
  if (text.ends_with(".npy")) {
    Expected<HostTensor> tensor = readNpy(text, type);
    if (!tensor)
      return tensor.takeError();
    if (tensor->size() != 1)
      return makeError("a scalar needs one element, but '{0}' has sizes {1}",
                       text, formatShape(tensor->getShape()));
    return getBits(*tensor);
  }
  if (isInteger(type)) {
    int64_t value, width = 8 * getBytes(type);
    if (text.getAsInteger(10, value) ||
        !(isIntN(width, value) || isUIntN(width, value)))
      return makeError("'{0}' is neither a .npy file nor an integer that fits "
                       "{1}",
                       text, getName(type));
    return value & maskTrailingOnes<uint64_t>(width);
  }
  double value;
  if (!to_float(text, value))
    return makeError("'{0}' is neither a .npy file nor a number", text);
  HostTensor scalar(type, {});
  scalar.set(0, value);
  return getBits(scalar);
}

Expected<int64_t> exec::readScalar(const TensorType &type, StringRef text) {
  if (type.scalar != ScalarKind::Flag)
    return readBits(type.element, text);
  if (is_contained({"true", "false", "1", "0"}, text))
    return text == "true" || text == "1";
  if (text.ends_with(".npy")) {
    Expected<int64_t> bits = readBits(type.element, text);
    if (!bits || *bits <= 1)
      return bits;
  }
  return makeError("an i1 must be true, false, 1 or 0, which '{0}' is not",
                   text);
}

int64_t exec::drawScalar(const TensorType &type, uint64_t seed,
                         uint64_t stream) {
  if (type.scalar == ScalarKind::Flag)
    return (seed + stream) % 2;
  return getBits(drawTensor(type.element, {}, DataKind::Normal, seed, stream));
}

HostTensor exec::getScalarTensor(const Placement &placement) {
  HostTensor scalar(placement.type, {});
  std::memcpy(scalar.data(), &*placement.scalar, getBytes(placement.type));
  return scalar;
}

std::string exec::formatScalar(const Placement &placement) {
  if (isInteger(placement.type))
    return itostr(
        SignExtend64(*placement.scalar, 8 * getBytes(placement.type)));
  return formatv("{0}",
                 format(placement.type == TILEGEMM_F64 ? "%.17g" : "%.9g",
                        getScalarTensor(placement).get(0)));
}
