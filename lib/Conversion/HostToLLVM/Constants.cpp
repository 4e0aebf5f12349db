//===- Constants.cpp - The bytes of a constant ----------------------------===//

#include "Conversion/HostToLLVM/Constants.h"

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "tilegemm/Runtime/ABI.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static std::optional<int64_t> countBytes(MemRefType type) {
  std::optional<int64_t> bytes = getElementBytes(type);
  for (int64_t size : type.getShape())
    if (bytes)
      bytes = llvm::checkedMul(*bytes, size);
  return bytes;
}

static StringRef asBytes(ArrayRef<char> data) {
  return {data.data(), data.size()};
}

FailureOr<ConstantData> tile::readConstant(memref::GlobalOp global) {
  // An error on the op itself would print all of its data.
  auto refuse = [&] {
    return emitError(global.getLoc(), "cannot compile 'memref.global' ")
           << FlatSymbolRefAttr::get(global.getSymNameAttr()) << ": ";
  };
  MemRefType type = global.getType();
  if (!global.getConstant())
    return refuse() << "it is not 'constant'; pass what changes as an argument";
  if (global.isExternal() || global.isUninitialized())
    return refuse() << "it has no value";
  if (!isElementType(type.getElementType()) || type.getMemorySpace() ||
      !type.getLayout().isIdentity() || type.getRank() > TILEGEMM_MAX_RANK)
    return refuse() << "unsupported type " << type;
  std::optional<int64_t> bytes = countBytes(type);
  if (!bytes)
    return refuse() << "it has 2^63 bytes or more";

  Attribute value = global.getInitialValueAttr();
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return ConstantData{asBytes(dense.getRawData()), *bytes};
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return refuse() << "its value is neither 'dense' nor 'dense_resource'";
  DenseResourceElementsHandle handle = resource.getRawHandle();
  if (!handle.getBlob())
    return refuse() << "the data of resource '" << handle.getKey()
                    << "' is missing from the file";
  StringRef data = asBytes(handle.getBlob()->getData());
  if (std::ssize(data) != *bytes)
    return refuse() << "resource '" << handle.getKey() << "' has "
                    << data.size() << " bytes, but " << type << " needs "
                    << *bytes;
  return ConstantData{data, *bytes};
}
