//===- ThreadBuilder.cpp - Building one thread's code ---------------------===//

#include "Conversion/TileToThreads/ThreadBuilder.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

Type tile::getStorageType(Type elementType) {
  return elementType.isFloat(8) ? IntegerType::get(elementType.getContext(), 8)
                                : elementType;
}

int64_t tile::getValuesPerRegister(Type tileType) {
  int64_t fit = std::max<int64_t>(4 / getElementBytes(tileType), 1);
  return getFragment(tileType).values().size() % fit == 0 ? fit : 1;
}

SmallVector<Type> tile::getRegisterTypes(Type tileType) {
  Type storage = getStorageType(getElementTypeOrSelf(tileType));
  int64_t packed = getValuesPerRegister(tileType);
  return SmallVector<Type>(getFragment(tileType).values().size() / packed,
                           packed == 1 ? storage
                                       : VectorType::get(packed, storage));
}

ThreadBuilder::ThreadBuilder(Operation *op, const OpBuilder &builder)
    : ImplicitLocOpBuilder(op->getLoc(), builder),
      launch(op->getParentOfType<LaunchOp>()), group(getThreadGroup(op)) {}

Int ThreadBuilder::getThreadInBlock() {
  return {*this, NVVM::ThreadIdXOp::create(*this, getI32Type())};
}

Int ThreadBuilder::getThread() {
  Int inRole = getThreadInBlock() - group.first;
  return group.teams == 1 ? inRole : inRole % group.count;
}

Int ThreadBuilder::getGroup(int64_t threads) {
  return makeUniform(getThread() / threads);
}

Int ThreadBuilder::getTeam() {
  return group.teams == 1
             ? i32(0)
             : makeUniform((getThreadInBlock() - group.first) / group.count);
}

Int ThreadBuilder::makeUniform(Value value) {
  // Only a value from lane 0 lets ptxas use its uniform registers and branches.
  return readLane(value, i32(0));
}

Int ThreadBuilder::readLane(Value value, Value lane, int64_t ownBits) {
  Value allLanes = i32(-1), bounds = i32(ownBits << 8 | (kWarpThreads - 1));
  return {*this,
          NVVM::ShflOp::create(*this, getI32Type(), allLanes, value, lane,
                               bounds, NVVM::ShflKind::idx, UnitAttr())};
}

Int ThreadBuilder::getBlockInCluster() {
  return Int(*this, NVVM::BlockIdXOp::create(*this, getI32Type())) %
         launch.getClusterSize();
}

Int ThreadBuilder::getBlockInCluster(int dim) {
  int64_t rows = launch.getClusterShape()[0];
  int64_t layer = launch.getLayerSize();
  if (dim == 2)
    return getBlockInCluster() / layer;
  Int block = Int(*this, NVVM::BlockIdXOp::create(*this, getI32Type())) % layer;
  return dim == 0 ? block % rows : block / rows;
}

Int ThreadBuilder::getOwnMask(ArrayRef<int64_t> given) {
  SmallVector<int64_t> masks;
  for (int64_t first = 0; first < launch.getClusterSize();
       first += std::ssize(given))
    for (int64_t mask : given)
      masks.push_back(mask << first);
  if (llvm::all_equal(masks))
    return i32(masks.front());
  uint64_t table = 0;
  for (int64_t mask : llvm::reverse(masks))
    table = table << 8 | mask;
  return (Int(*this, getI64Type(), static_cast<int64_t>(table)) >>
          (getBlockInCluster() * 8).toI64())
             .toI32() &
         0xff;
}

Int ThreadBuilder::evaluate(const Layout &layout, Int index) {
  Int sum = i32(0);
  int64_t below = 1;
  for (auto [size, stride] : coalesce(layout).leaves()) {
    if (stride != 0)
      sum = sum + index / below % size * stride;
    below *= size;
  }
  return sum;
}

Int ThreadBuilder::evaluate(const Layout &layout, Int index, int dim) {
  std::vector<Layout::Leaf> digits = layout.leaves();
  for (Layout::Leaf &digit : digits)
    digit.stride = coordinate(digit.stride, dim);
  return evaluate(Layout::fromLeaves(digits), index);
}

Int ThreadBuilder::isOwner(const Layout &threads) {
  std::vector<Layout::Leaf> copies = threads.leaves();
  for (Layout::Leaf &digit : copies)
    digit.stride = digit.stride == 0 ? 1 : 0;
  return evaluate(Layout::fromLeaves(copies), getThread()).equals(0);
}

Type ThreadBuilder::getPointerType(unsigned space) {
  return LLVM::LLVMPointerType::get(getContext(), space);
}

Value ThreadBuilder::advance(Value pointer, Value bytes) {
  if (isConstantIntValue(bytes, 0))
    return pointer;
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(bytes));
}

SmallVector<Value> ThreadBuilder::loadRun(Value pointer, Type storage,
                                          int64_t count) {
  Type type = count == 1 ? storage : VectorType::get(count, storage);
  return unpack(LLVM::LoadOp::create(*this, type, pointer,
                                     count * getElementBytes(storage))
                    .getResult());
}

void ThreadBuilder::storeRun(Value pointer, ArrayRef<Value> values) {
  Type storage = values.front().getType();
  Value run = values.size() == 1
                  ? values.front()
                  : createOrFold<vector::FromElementsOp>(
                        VectorType::get(std::ssize(values), storage), values);
  LLVM::StoreOp::create(*this, run, pointer,
                        values.size() * getElementBytes(storage));
}

Value ThreadBuilder::asMemRef(Value pointer, Type storage) {
  unsigned space =
      cast<LLVM::LLVMPointerType>(pointer.getType()).getAddressSpace();
  return AsMemRefOp::create(*this,
                            MemRefType::get(getChunkElements(storage), storage,
                                            AffineMap(),
                                            getI64IntegerAttr(space)),
                            pointer);
}

SmallVector<Value> ThreadBuilder::unpack(ValueRange registers) {
  SmallVector<Value> values;
  for (Value packed : registers) {
    auto type = dyn_cast<VectorType>(packed.getType());
    if (!type) {
      values.push_back(packed);
      continue;
    }
    for (int64_t i : llvm::seq(type.getNumElements()))
      values.push_back(createOrFold<vector::ExtractOp>(packed, i));
  }
  return values;
}

SmallVector<Value> ThreadBuilder::pack(ArrayRef<Value> values, Type tileType) {
  int64_t packed = getValuesPerRegister(tileType);
  if (packed == 1)
    return llvm::to_vector(values);
  auto type = VectorType::get(packed, values.front().getType());
  SmallVector<Value> registers;
  for (; !values.empty(); values = values.drop_front(packed))
    registers.push_back(
        createOrFold<vector::FromElementsOp>(type, values.take_front(packed)));
  return registers;
}

DenseMap<int64_t, Value> ThreadBuilder::byPosition(Type tileType,
                                                   ValueRange registers) {
  Fragment fragment = getFragment(tileType);
  DenseMap<int64_t, Value> values;
  for (auto [index, value] : llvm::enumerate(unpack(registers)))
    values[fragment.values()(static_cast<int64_t>(index))] = value;
  return values;
}

Value ThreadBuilder::bitcast(Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<VectorType>(type) || isa<VectorType>(value.getType()))
    return createOrFold<LLVM::BitcastOp>(type, value);
  return createOrFold<arith::BitcastOp>(type, value);
}
