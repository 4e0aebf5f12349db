//===- Wgmma.cpp - Hopper's warpgroup product -----------------------------===//
//
// wgmma finds an operand through a descriptor of 64 bits:
//
//   bits  0-13   start address / 16        bits 32-45   stride offset / 16
//   bits 16-29   leading offset / 16       bits 62-63   swizzle
//
// It applies the swizzle to the addresses that it computes, so a descriptor
// moves through a buffer by adding unswizzled offsets.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Wgmma.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr int64_t kAddressMask = 0x3ffff;
constexpr int64_t kAddressShift = 4;
constexpr int64_t kLowWord = 0xffff'ffff;
/// What a thread holds of one instruction's A, whatever its type.
constexpr size_t kRegistersOfA = 4;

/// Everything in a descriptor but the address.
static int64_t getDescriptorFields(BufferType type, int kDim) {
  int64_t swizzle = type.getSwizzleBytes();
  int64_t nextLines = kSwizzleLines * swizzle;
  int64_t nextPanel = type.getShape()[1 - type.getContiguousDim()] * swizzle;
  // Along K, one instruction stays within a panel. Without a swizzle, the two
  // offsets of a transposed operand trade places.
  int64_t leading = nextPanel, stride = nextLines;
  if (type.getContiguousDim() != kDim && swizzle == kChunkBytes)
    std::swap(leading, stride);
  else if (type.getContiguousDim() == kDim && swizzle != kChunkBytes)
    leading = kChunkBytes;
  uint64_t mode = swizzle == 128  ? 1
                  : swizzle == 64 ? 2
                  : swizzle == 32 ? 3
                                  : 0;
  return static_cast<int64_t>(mode << 62) | (stride >> kAddressShift) << 32 |
         (leading >> kAddressShift) << 16;
}

/// The address field for `offset` bytes into `buffer`. A slot's place in its
/// ring is added last, since the first wgmma of a step waits for this.
static Int getStart(ThreadBuilder &b, Value buffer, Int offset) {
  if (auto slot = buffer.getDefiningOp<LLVM::GEPOp>())
    for (Value bytes : slot.getDynamicIndices())
      if (auto product = bytes.getDefiningOp<arith::MulIOp>())
        if (std::optional<int64_t> pitch =
                getConstantIntValue(product.getRhs());
            pitch && *pitch % kChunkBytes == 0)
          return getStart(b, slot.getBase(), offset) +
                 Int(b, product.getLhs()) * (*pitch >> kAddressShift);
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI32Type(), buffer));
  return ((address + offset) & kAddressMask) >> kAddressShift;
}

namespace {
/// The descriptors of one operand, for this thread's warpgroup.
class Descriptors {
public:
  /// `first` is the warpgroup's first row of A, or first column of B.
  Descriptors(ThreadBuilder &b, Value buffer, BufferType type, int kDim,
              Int first)
      : bytes(type.getByteLayout()), kDim(kDim),
        fields(getDescriptorFields(type, kDim)),
        start(getStart(b, buffer, b.evaluate(bytes.mode(1 - kDim), first))),
        layout((type.getContiguousDim() == 1) ? NVVM::MMALayout::row
                                              : NVVM::MMALayout::col) {}

  /// For the instruction that is `offset` further along M or N, and at `k`.
  Value get(int64_t offset, int64_t k) const {
    int64_t further = bytes.mode(1 - kDim)(offset) + bytes.mode(kDim)(k);
    // No sum carries into the high word, which so stays a constant.
    Int low = start + ((fields & kLowWord) + (further >> kAddressShift));
    return low.toI64() | (fields & ~kLowWord);
  }
  NVVM::MMALayout getLayout() const { return layout; }

private:
  Layout bytes;
  int kDim;
  int64_t fields;
  Int start;
  NVVM::MMALayout layout;
};
} // namespace

static NVVM::WGMMATypes getWgmmaType(Type type, bool isUnsigned) {
  using enum NVVM::WGMMATypes;
  if (type.isInteger())
    return isUnsigned ? u8 : s8;
  if (type.isFloat(8))
    return isa<Float8E5M2Type>(type) ? e5m2 : e4m3;
  return type.isF32() ? tf32 : type.isF16() ? f16 : bf16;
}

/// The same for `tile.wgmma`.
static Type getExactType(Type type, bool isUnsigned) {
  Builder b(type.getContext());
  if (type.isInteger())
    return b.getIntegerType(8, /*isSigned=*/!isUnsigned);
  return type.isF32() ? b.getTF32Type() : type;
}

/// LLVM would leave its shuffle in the loop, where only a product in flight
/// hides it.
static Int getWarpgroup(ThreadBuilder &b, MmaOp op) {
  OpBuilder::InsertionGuard guard(b);
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp());
      loop && !op.getAsync())
    b.setInsertionPoint(loop);
  return b.getGroup(kWarpgroupThreads);
}

SmallVector<Value> tile::buildWgmma(ThreadBuilder &b, MmaOp op,
                                    const Instruction &instruction,
                                    ValueRange lhs, Value rhs,
                                    ValueRange sums) {
  Type aElement = getTileElementType(op.getA().getType());
  auto bType = cast<BufferType>(op.getB().getType());
  Fragment fragment = getFragment(op.getType());
  Int firstThread = getWarpgroup(b, op) * kWarpgroupThreads;
  std::optional<Descriptors> rows;
  SmallVector<Value> words;
  if (auto aType = dyn_cast<BufferType>(op.getA().getType()))
    rows.emplace(b, lhs.front(), aType, 1,
                 b.evaluate(fragment.threads(), firstThread, 0) +
                     op.getFirstRow().value_or(0));
  else
    // LLVM must not sink their computation below the fence.
    words = pin(b, llvm::map_to_vector(lhs, [&](Value value) {
                  return b.bitcast(value, b.getI32Type());
                }));
  Descriptors columns(b, rhs, bType, 0,
                      b.evaluate(fragment.threads(), firstThread, 1));

  // The first instruction can ignore its accumulator, which saves clearing it.
  bool startsAtZero = isZeros(op.getAcc());
  int64_t count = instruction.c().values().size();
  Type element = op.getType().getElementType();
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(count, element));
  SmallVector<Value> parts(sums.size() / count, LLVM::UndefOp::create(b, type));
  if (!startsAtZero)
    for (auto [i, sum] : llvm::enumerate(sums))
      parts[i / count] = LLVM::InsertValueOp::create(
          b, parts[i / count], sum, static_cast<int64_t>(i % count));

  NVVM::WgmmaFenceAlignedOp::create(b);
  auto shape = NVVM::MMAShapeAttr::get(
      b.getContext(), static_cast<int>(instruction.m()),
      static_cast<int>(instruction.n()), static_cast<int>(instruction.k()));
  size_t alongM = words.size() / kRegistersOfA /
                  static_cast<size_t>(bType.getRows() / instruction.k());
  ValueRange step = words;
  for (int64_t k = 0; k < bType.getRows(); k += instruction.k()) {
    bool overwrite = (startsAtZero || op.getOverwrite()) && k == 0;
    for (auto [i, part] : llvm::enumerate(parts)) {
      int64_t at = fragment.values()(static_cast<int64_t>(i) * count);
      Value a = rows ? rows->get(coordinate(at, 0), k) : Value();
      Value bDescriptor = columns.get(coordinate(at, 1), k);
      if (!rows) {
        part = WgmmaOp::create(
            b, part, step.slice(i % alongM * kRegistersOfA, kRegistersOfA),
            bDescriptor, getExactType(aElement, op.getUnsignedA()),
            getExactType(bType.getElementType(), op.getUnsignedB()),
            /*transposed=*/bType.getContiguousDim() == 1, overwrite);
        continue;
      }
      part = NVVM::WgmmaMmaAsyncOp::create(
          b, type, part, a, bDescriptor, shape,
          getWgmmaType(aElement, op.getUnsignedA()),
          getWgmmaType(bType.getElementType(), op.getUnsignedB()),
          element.isInteger() ? NVVM::WGMMATypes::s32 : NVVM::WGMMATypes::f32,
          overwrite ? NVVM::WGMMAScaleOut::zero : NVVM::WGMMAScaleOut::one,
          NVVM::WGMMAScaleIn::one, NVVM::WGMMAScaleIn::one, rows->getLayout(),
          columns.getLayout(), /*satfinite=*/nullptr);
    }
    step = step.drop_front(alongM * kRegistersOfA);
  }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);

  SmallVector<Value> results;
  for (Value part : parts)
    for (int64_t i : llvm::seq(count))
      results.push_back(LLVM::ExtractValueOp::create(b, part, i));
  if (op.getAsync())
    return results;
  NVVM::WgmmaWaitGroupSyncOp::create(b, 0);
  return pin(b, results);
}

SmallVector<Value> tile::pin(ThreadBuilder &b, ValueRange sums) {
  return llvm::map_to_vector(
      sums, [&](Value sum) -> Value { return PinOp::create(b, sum); });
}
