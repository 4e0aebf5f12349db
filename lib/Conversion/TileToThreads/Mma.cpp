//===- Mma.cpp - Products -------------------------------------------------===//
//
// A product on registers is one instruction deep, and repeats the instruction
// along M and N. Its fragments list the registers of each repetition in turn.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Wgmma.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// The registers of one instruction.
struct Step {
  ValueRange a, b, c;
};
} // namespace

/// NVGPU's op is the usual way, but mistreats or rejects all other types.
static SmallVector<Value> multiplyF16(ThreadBuilder &b, ArrayRef<int64_t> shape,
                                      Step step) {
  auto stack = [&](ValueRange pairs) {
    auto type =
        VectorType::get({std::ssize(pairs), 2}, getElementTypeOrSelf(pairs[0]));
    Value matrix = arith::ConstantOp::create(b, b.getZeroAttr(type));
    for (auto [i, pair] : llvm::enumerate(pairs))
      matrix =
          vector::InsertOp::create(b, pair, matrix, static_cast<int64_t>(i));
    return matrix;
  };
  SmallVector<Value> pairs;
  for (size_t i = 0; i < step.c.size(); i += 2)
    pairs.push_back(vector::FromElementsOp::create(
        b, VectorType::get(2, b.getF32Type()), step.c.slice(i, 2)));
  Value lhs = stack(step.a), rhs = stack(step.b);
  Value sums = nvgpu::MmaSyncOp::create(b, lhs, rhs, stack(pairs), shape);
  SmallVector<Value> results;
  for (int64_t i : llvm::seq(std::ssize(step.c)))
    results.push_back(
        vector::ExtractOp::create(b, sums, ArrayRef<int64_t>{i / 2, i % 2}));
  return results;
}

static NVVM::MMATypes getMmaType(Type type, bool isUnsigned) {
  using enum NVVM::MMATypes;
  if (type.isInteger())
    return isUnsigned ? u8 : s8;
  return type.isF64() ? f64 : type.isF32() ? tf32 : bf16;
}

static SmallVector<Value> multiplyOnTensorCores(ThreadBuilder &b, MmaOp op,
                                                const Instruction &instruction,
                                                Step step) {
  std::array shape = {instruction.m(), instruction.n(), instruction.k()};
  Type aType = getElementTypeOrSelf(op.getA());
  Type bType = getElementTypeOrSelf(op.getB());
  if (aType.isF16())
    return multiplyF16(b, shape, step);

  auto asWords = [&](ValueRange registers) {
    return llvm::map_to_vector(registers, [&](Value value) {
      return aType.isF64() ? value : b.bitcast(value, b.getI32Type());
    });
  };
  SmallVector<Value> lhs = asWords(step.a), rhs = asWords(step.b);
  if (aType.isFloat(8) || (aType.isF64() && instruction.m() == 16))
    return MmaSyncOp::create(b, TypeRange(step.c), lhs, rhs, step.c, shape,
                             aType, bType)
        .getResults();

  std::optional<NVVM::MMAIntOverflow> overflow;
  if (aType.isInteger())
    overflow = NVVM::MMAIntOverflow::wrapped;
  Value sums = NVVM::MmaOp::create(
      b,
      LLVM::LLVMStructType::getLiteral(b.getContext(),
                                       llvm::to_vector(step.c.getTypes())),
      lhs, rhs, step.c, shape, /*b1Op=*/std::nullopt, overflow,
      std::array{getMmaType(aType, op.getUnsignedA()),
                 getMmaType(bType, op.getUnsignedB())},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  return llvm::map_to_vector(llvm::seq(std::ssize(step.c)),
                             [&](int64_t i) -> Value {
                               return LLVM::ExtractValueOp::create(b, sums, i);
                             });
}

/// Register `k` of the K in each row of A and column of B, as an outer product.
static SmallVector<Value> multiplyWithFma(ThreadBuilder &b, MmaOp op, int64_t k,
                                          int64_t depth, Step step) {
  auto signedness = [](bool isUnsigned) {
    return isUnsigned ? NVVM::DotAccumulateType::UNSIGNED
                      : NVVM::DotAccumulateType::SIGNED;
  };
  int64_t columns = std::ssize(step.b) / depth;
  SmallVector<Value> sums(step.c);
  for (auto [i, sum] : llvm::enumerate(sums)) {
    Value lhs = step.a[i / columns * depth + k];
    Value rhs = step.b[i % columns * depth + k];
    if (sum.getType().isInteger())
      sum = NVVM::DotAccumulate4WayOp::create(
          b, sum.getType(), lhs, signedness(op.getUnsignedA()), rhs,
          signedness(op.getUnsignedB()), sum);
    else
      sum = LLVM::FMAOp::create(b, lhs, rhs, sum);
  }
  return sums;
}

static Replacements lowerMma(ThreadBuilder &b, MmaOp op,
                             Adaptor<MmaOp> adaptor) {
  Instruction instruction(*op.getInstruction(),
                          getTileElementType(op.getA().getType()));
  if (instruction.readsShared())
    return {buildWgmma(b, op, instruction, adaptor.getA(),
                       adaptor.getB().front(), adaptor.getAcc())};

  int64_t packed = getValuesPerRegister(op.getA().getType());
  size_t aCount = instruction.a().values().size() / packed;
  size_t bCount = instruction.b().values().size() / packed;
  size_t cCount = instruction.c().values().size();
  size_t alongM = adaptor.getA().size() / aCount;
  bool isFma = instruction.getAttr().getKind() == MmaKind::Fma;
  int64_t depth = isFma ? instruction.k() / packed : 1;

  // K is outermost, so that an instruction seldom needs the previous one's sum.
  SmallVector<Value> sums(adaptor.getAcc());
  for (int64_t k : llvm::seq(depth)) {
    for (size_t i : llvm::seq(sums.size() / cCount)) {
      Step step{adaptor.getA().slice(i % alongM * aCount, aCount),
                adaptor.getB().slice(i / alongM * bCount, bCount),
                ValueRange(sums).slice(i * cCount, cCount)};
      llvm::copy(isFma ? multiplyWithFma(b, op, k, depth, step)
                       : multiplyOnTensorCores(b, op, instruction, step),
                 sums.begin() + i * cCount);
    }
  }
  return {sums};
}

static Replacements lowerMmaWait(ThreadBuilder &b, MmaWaitOp op,
                                 Adaptor<MmaWaitOp> adaptor) {
  NVVM::WgmmaWaitGroupSyncOp::create(b, op.getPending());
  return llvm::map_to_vector(adaptor.getAccumulators(),
                             [&](ValueRange sums) { return pin(b, sums); });
}

void tile::populateMmaPatterns(ThreadPatterns &patterns) {
  patterns.add<MmaOp>(lowerMma);
  patterns.add<MmaWaitOp>(lowerMmaWait);
}
