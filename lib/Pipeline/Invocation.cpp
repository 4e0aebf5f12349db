//===- Invocation.cpp - The new body of a marked function -----------------===//
//
// Describes arguments and results as DLTensors on the stack, and hands them to
// `tilegemmInvoke`. Memrefs and tensors stay what they are, for the host's own
// passes to lower.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/Invocation.h"
#include "Runtime/ElementTypes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

LLVM::LLVMFuncOp tilegemm::declareInvoke(HostLinker &linker,
                                         MLIRContext *context) {
  Type pointer = LLVM::LLVMPointerType::get(context);
  Type i32 = IntegerType::get(context, 32);
  return linker.declare(
      "tilegemmInvoke",
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                  {pointer, pointer, i32, pointer, i32}));
}

namespace {
/// The fields of a DLTensor that are not always the same.
struct Description {
  Value data, shape, strides;
  Type elementType;
  int64_t rank = 0;
  int32_t deviceType = 0;
};
} // namespace

static void store(RuntimeCalls &b, const Description &tensor, Value array,
                  size_t index) {
  auto set = [&](size_t offset, Value value) {
    b.store(value, array, index * sizeof(DLTensor) + offset);
  };
  DLDataType dtype =
      tilegemmGetTypeInfo(getRuntimeType(tensor.elementType))->dtype;
  set(offsetof(DLTensor, data), tensor.data);
  set(offsetof(DLTensor, device.device_type), b.i32(tensor.deviceType));
  set(offsetof(DLTensor, device.device_id), b.i32(0));
  set(offsetof(DLTensor, ndim), b.i32(tensor.rank));
  set(offsetof(DLTensor, dtype), b.i32(llvm::bit_cast<int32_t>(dtype)));
  set(offsetof(DLTensor, shape), tensor.shape);
  set(offsetof(DLTensor, strides), tensor.strides);
  set(offsetof(DLTensor, byte_offset), b.i64(0));
}

static Value storeArray(RuntimeCalls &b, ArrayRef<Value> values) {
  Value array = b.allocate(values.size() * sizeof(int64_t));
  for (auto [index, value] : llvm::enumerate(values))
    b.store(value, array, index * sizeof(int64_t));
  return array;
}

static Description describeScalar(RuntimeCalls &b, Value value) {
  Type type = value.getType();
  if (type.isFloat())
    value = arith::BitcastOp::create(
        b, b.getIntegerType(type.getIntOrFloatBitWidth()), value);
  else if (!isElementType(type))
    type = type.isIndex() ? b.getI64Type() : b.getI8Type();
  // The runtime reads the low bytes.
  Value data = storeArray(b, {Int(b, value).toI64()});
  return {data, b.getNull(), b.getNull(), type, /*rank=*/0, kDLCPU};
}

/// Any strides will do. Asking for compact ones could make the host's
/// bufferization copy device memory on the CPU; the runtime checks them
/// instead.
static Value getBuffer(RuntimeCalls &b, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<int64_t> strides(type.getRank(), ShapedType::kDynamic);
  auto buffer = MemRefType::get(
      type.getShape(), type.getElementType(),
      b.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, strides));
  return bufferization::ToBufferOp::create(b, buffer, tensor,
                                           /*read_only=*/true);
}

static Description describeArgument(RuntimeCalls &b, Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return describeScalar(b, value);
  RuntimeCalls::View view =
      b.getView(isa<TensorType>(type) ? getBuffer(b, value) : value);
  return {view.data, storeArray(b, view.sizes), storeArray(b, view.strides),
          type.getElementType(), type.getRank()};
}

static Description describeResult(RuntimeCalls &b, ShapedType type) {
  SmallVector<Value> zeros(type.getRank(), b.i64(0));
  return {b.getNull(), storeArray(b, zeros), b.getNull(), type.getElementType(),
          type.getRank()};
}

static Value loadResult(RuntimeCalls &b, ShapedType type, Value data,
                        Value shape) {
  RuntimeCalls::View view{data, SmallVector<Value>(type.getRank()),
                          SmallVector<Value>(type.getRank())};
  Int stride = b.i64(1);
  for (int64_t dim : llvm::reverse(llvm::seq(type.getRank()))) {
    view.sizes[dim] = b.load(b.getI64Type(), shape, dim * sizeof(int64_t));
    view.strides[dim] = stride;
    stride = stride * view.sizes[dim];
  }
  if (auto memref = dyn_cast<MemRefType>(type))
    return b.getMemRef(view, memref);
  Value buffer = b.getMemRef(
      view, MemRefType::get(type.getShape(), type.getElementType()));
  return bufferization::ToTensorOp::create(b, type, buffer, /*restrict=*/true,
                                           /*writable=*/true);
}

void tilegemm::buildInvocation(HostModule &module, func::FuncOp func,
                               LLVM::LLVMFuncOp invoke,
                               LLVM::LLVMFuncOp entry) {
  Block &body = func.front();
  body.clear();
  RuntimeCalls b(module, body);

  Value arguments = b.allocate(func.getNumArguments() * sizeof(DLTensor));
  for (auto [index, argument] : llvm::enumerate(func.getArguments()))
    store(b, describeArgument(b, argument), arguments, index);
  Value results = b.allocate(func.getNumResults() * sizeof(DLTensor));
  SmallVector<Value> shapes;
  for (auto [index, type] : llvm::enumerate(func.getResultTypes())) {
    Description result = describeResult(b, cast<ShapedType>(type));
    store(b, result, results, index);
    shapes.push_back(result.shape);
  }

  LLVM::CallOp::create(b, invoke,
                       ValueRange{LLVM::AddressOfOp::create(b, entry),
                                  arguments, b.i32(func.getNumArguments()),
                                  results, b.i32(func.getNumResults())});

  SmallVector<Value> returned;
  for (auto [index, type] : llvm::enumerate(func.getResultTypes())) {
    Value data = b.load(b.getPointerType(), results,
                        index * sizeof(DLTensor) + offsetof(DLTensor, data));
    returned.push_back(
        loadResult(b, cast<ShapedType>(type), data, shapes[index]));
  }
  func::ReturnOp::create(b, returned);
}
