//===- RuntimeCalls.cpp - Calling the runtime -----------------------------===//

#include "Conversion/HostToLLVM/RuntimeCalls.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

LLVM::LLVMFuncOp HostModule::declare(StringRef name, Type result,
                                     TypeRange parameters) {
  if (auto known = symbols.lookup<LLVM::LLVMFuncOp>(name))
    return known;
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  auto function = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(result ? result
                                         : b.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(parameters)));
  symbols.insert(function, module.begin());
  return function;
}

LLVM::GlobalOp HostModule::addData(Attribute value, size_t bytes) {
  // The driver reads a cubin as ELF, in place.
  constexpr unsigned kAlignment = 16;
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  auto global = LLVM::GlobalOp::create(
      b, LLVM::LLVMArrayType::get(b.getI8Type(), bytes), /*isConstant=*/true,
      LLVM::Linkage::Private, "data." + std::to_string(numGlobals++), value,
      kAlignment);
  symbols.insert(global);
  return global;
}

LLVM::GlobalOp HostModule::getData(StringRef bytes) {
  if (LLVM::GlobalOp known = strings.lookup(bytes))
    return known;
  auto value = StringAttr::get(module.getContext(), bytes + Twine('\0'));
  return strings[value.getValue().drop_back()] = addData(value, value.size());
}

LLVM::GlobalOp HostModule::getData(DenseResourceElementsAttr resource) {
  int64_t bytes = std::ssize(resource.getData());
  auto type = RankedTensorType::get({bytes}, Builder(module).getI8Type());
  return addData(DenseResourceElementsAttr::get(type, resource.getRawHandle()),
                 bytes);
}

RuntimeCalls::RuntimeCalls(HostModule &module, Block &body)
    : ImplicitLocOpBuilder(body.getParentOp()->getLoc(), &body, body.begin()),
      module(module), body(body) {}

Type RuntimeCalls::getPointerType() { return getType<LLVM::LLVMPointerType>(); }

Value RuntimeCalls::getNull() {
  return LLVM::ZeroOp::create(*this, getPointerType());
}

Value RuntimeCalls::getData(StringRef bytes) {
  return LLVM::AddressOfOp::create(*this, module.getData(bytes));
}

Value RuntimeCalls::call(StringRef name, ArrayRef<Value> arguments,
                         Type result) {
  SmallVector<Value> all = {getCall()};
  llvm::append_range(all, arguments);
  return LLVM::CallOp::create(
             *this, module.declare(name, result, ValueRange(all).getTypes()),
             all)
      .getResult();
}

Value RuntimeCalls::allocate(size_t bytes, unsigned alignment) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&body);
  return LLVM::AllocaOp::create(*this, getPointerType(), getI8Type(),
                                i64(static_cast<int64_t>(bytes)), alignment);
}

Value RuntimeCalls::getScratch(size_t bytes) {
  SmallVector<Value> &unused = freeScratch[bytes];
  Value record = unused.empty() ? allocate(bytes) : unused.pop_back_val();
  takenScratch.emplace_back(bytes, record);
  return record;
}

void RuntimeCalls::releaseScratch() {
  for (auto [bytes, record] : llvm::reverse(takenScratch))
    freeScratch[bytes].push_back(record);
  takenScratch.clear();
}

static Value getField(RuntimeCalls &b, Value record, size_t offset) {
  if (offset == 0)
    return record;
  return LLVM::GEPOp::create(
      b, record.getType(), b.getI8Type(), record,
      ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(offset)});
}

void RuntimeCalls::store(Value value, Value record, size_t offset) {
  LLVM::StoreOp::create(*this, value, getField(*this, record, offset));
}

Value RuntimeCalls::load(Type type, Value record, size_t offset) {
  return LLVM::LoadOp::create(*this, type, getField(*this, record, offset));
}

RuntimeCalls::View RuntimeCalls::getView(Value memref) {
  auto metadata = memref::ExtractStridedMetadataOp::create(*this, memref);
  auto toI64 = [&](Value index) -> Value { return Int(*this, index).toI64(); };
  Int address =
      Int(*this, metadata.getOffset()) * getElementBytes(memref.getType()) +
      memref::ExtractAlignedPointerAsIndexOp::create(*this, memref).getResult();
  return {
      LLVM::IntToPtrOp::create(*this, getPointerType(), Value(address.toI64())),
      llvm::map_to_vector(metadata.getSizes(), toI64),
      llvm::map_to_vector(metadata.getStrides(), toI64)};
}

Value RuntimeCalls::getMemRef(const View &view, MemRefType type) {
  // A caller passes the first element, which the type may place at an offset.
  int64_t offset = type.getStridesAndOffset().second;
  if (ShapedType::isDynamic(offset))
    offset = 0;
  Value base =
      LLVM::GEPOp::create(*this, getPointerType(), getI8Type(), view.data,
                          Value(i64(-offset * getElementBytes(type))));

  Location loc = getLoc();
  auto descriptor = MemRefDescriptor::poison(
      *this, loc, LLVMTypeConverter(getContext()).convertType(type));
  descriptor.setAllocatedPtr(*this, loc, base);
  descriptor.setAlignedPtr(*this, loc, base);
  descriptor.setConstantOffset(*this, loc, offset);
  for (unsigned dim : llvm::seq<unsigned>(type.getRank())) {
    descriptor.setSize(*this, loc, dim, view.sizes[dim]);
    descriptor.setStride(*this, loc, dim, view.strides[dim]);
  }
  return UnrealizedConversionCastOp::create(*this, type, Value(descriptor))
      .getResult(0);
}

TileGemmType tile::getRuntimeType(Type type) {
  return TypeSwitch<Type, TileGemmType>(type)
      .Case([](Float16Type) { return TILEGEMM_F16; })
      .Case([](BFloat16Type) { return TILEGEMM_BF16; })
      .Case([](Float32Type) { return TILEGEMM_F32; })
      .Case([](Float64Type) { return TILEGEMM_F64; })
      .Case([](Float8E4M3FNType) { return TILEGEMM_F8E4M3; })
      .Case([](Float8E5M2Type) { return TILEGEMM_F8E5M2; })
      .Default([](Type integer) {
        constexpr std::array kBySize = {TILEGEMM_I8, TILEGEMM_I16, TILEGEMM_I32,
                                        TILEGEMM_I64};
        return kBySize.at(llvm::Log2_64(getElementBytes(integer)));
      });
}

static size_t sizeOffset(size_t dim) {
  return offsetof(TileGemmView, sizes) + dim * sizeof(int64_t);
}
static size_t strideOffset(size_t dim) {
  return offsetof(TileGemmView, strides) + dim * sizeof(int64_t);
}

Value RuntimeCalls::storeView(const View &view, Type elementType) {
  Value record = getScratch(sizeof(TileGemmView));
  store(view.data, record, offsetof(TileGemmView, data));
  store(i32(getRuntimeType(elementType)), record, offsetof(TileGemmView, type));
  store(i32(std::ssize(view.sizes)), record, offsetof(TileGemmView, rank));
  for (auto [dim, size, stride] : llvm::enumerate(view.sizes, view.strides)) {
    store(size, record, sizeOffset(dim));
    store(stride, record, strideOffset(dim));
  }
  return record;
}

RuntimeCalls::View RuntimeCalls::loadView(Value record, int64_t rank) {
  View view;
  view.data = load(getPointerType(), record, offsetof(TileGemmView, data));
  for (int64_t dim : llvm::seq(rank)) {
    view.sizes.push_back(load(getI64Type(), record, sizeOffset(dim)));
    view.strides.push_back(load(getI64Type(), record, strideOffset(dim)));
  }
  return view;
}
