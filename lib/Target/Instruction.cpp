//===- Instruction.cpp - Multiply instructions as data --------------------===//

#include "Target/Instruction.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The lanes of a warp that multiplies with plain FMAs, along M and N.
constexpr TileShape kFmaLanes = {4, 8};
constexpr int64_t kMaxWgmmaN = 256;

static int64_t down(int64_t rows) { return position(rows, 0); }
static int64_t right(int64_t columns) { return position(0, columns); }

bool tilegemm::canMultiply(const Target &target, MmaKind kind,
                           const Operands &operands) {
  Type type = operands.a;
  bool trueF32 = type.isF32() && !operands.tf32;
  switch (kind) {
  case MmaKind::Wgmma:
    return target.has(kWgmma) && !trueF32 && !type.isF64();
  case MmaKind::MmaSync:
    if (type.isF16() || type.isInteger())
      return true;
    return !trueF32 && target.has(type.isFloat(8) ? kFp8Mma : kWideMma);
  case MmaKind::Fma:
    return trueF32 || type.isF64() || type.isInteger();
  }
  llvm_unreachable("unknown instruction kind");
}

bool tilegemm::needsKMajor(MmaKind kind, Type elementType) {
  // wgmma and ldmatrix transpose 16-bit elements only. Threads can pick wider
  // ones up one by one, but not the bytes that they must pack.
  int64_t bytes = getElementBytes(elementType);
  return kind == MmaKind::Wgmma ? bytes != 2 : bytes == 1;
}

int64_t tilegemm::getIssuingThreads(MmaKind kind) {
  return kind == MmaKind::Wgmma ? kWarpgroupThreads : kWarpThreads;
}

/// M, N and K of the instruction.
static std::array<int64_t, 3> getShape(const Target &target, MmaKind kind,
                                       const Operands &operands,
                                       TileShape warp) {
  int64_t chunk = getChunkElements(operands.a);
  if (kind == MmaKind::Wgmma)
    return {64, std::min(warp[1], kMaxWgmmaN), 2 * chunk};
  // A thread reads a chunk at a time, along whichever dimension is contiguous.
  if (kind == MmaKind::Fma)
    return {kFmaLanes[0] * (operands.aKMajor ? 1 : chunk),
            kFmaLanes[1] * (operands.bKMajor ? 1 : chunk), chunk};
  if (operands.a.isF64())
    return {target.has(kTallF64Mma) ? 16 : 8, 8, 4};
  if (target.has(kWideMma))
    return {16, 8, 2 * chunk};
  return {operands.a.isInteger() ? 8 : 16, 8, chunk};
}

llvm::Expected<Instruction> Instruction::select(const Target &target,
                                                MmaKind kind,
                                                const Operands &operands,
                                                TileShape warp, int64_t k) {
  auto broken = [](const auto &...parts) {
    return llvm::createStringError(llvm::formatv(parts...).str());
  };
  if (!canMultiply(target, kind, operands))
    return broken("{0} has no {1} for {2}{3}", target.name, kind,
                  operands.tf32 ? "t" : "", operands.a);
  if (needsKMajor(kind, operands.a) && !(operands.aKMajor && operands.bKMajor))
    return broken("{0} needs K to be contiguous in operands of {1}", kind,
                  operands.a);

  auto [m, n, depth] = getShape(target, kind, operands, warp);
  if (kind == MmaKind::Wgmma) {
    int64_t unit = operands.a.isInteger() && n > 24 ? 16 : 8;
    if (n % unit != 0)
      return broken("wgmma needs a warp tile whose N is a multiple of {0}, "
                    "not {1}",
                    unit, n);
  }
  if (warp[0] % m != 0 || warp[1] % n != 0 || k % depth != 0)
    return broken("{0} multiplies {1}x{2}x{3} at a time, which does not divide "
                  "the warp tile {4}x{5}x{6}",
                  kind, m, n, depth, warp[0], warp[1], k);
  return Instruction(
      InstructionAttr::get(operands.a.getContext(), kind, m, n, depth),
      operands.a);
}

Instruction::Instruction(InstructionAttr attr, Type elementType)
    : attr(attr), elementBytes(getElementBytes(elementType)) {}

// On tensor cores, the four lanes of a quad share a row of A and C, or a column
// of B, and each holds a register's worth of consecutive K.

Fragment Instruction::a() const {
  if (attr.getKind() == MmaKind::Fma) {
    int64_t rows = m() / kFmaLanes[0];
    return {Layout::fromLeaves({{kFmaLanes[1], 0}, {kFmaLanes[0], down(rows)}}),
            Layout::fromLeaves({{k(), right(1)}, {rows, down(1)}})};
  }
  int64_t packed = std::max<int64_t>(4 / elementBytes, 1);
  int64_t warps = getIssuingThreads(attr.getKind()) / kWarpThreads;
  int64_t warpRows = m() / warps;
  return {Layout::fromLeaves(
              {{4, right(packed)}, {8, down(1)}, {warps, down(warpRows)}}),
          Layout::fromLeaves({{packed, right(1)},
                              {warpRows / 8, down(8)},
                              {k() / (4 * packed), right(4 * packed)}})};
}

Fragment Instruction::b() const {
  if (attr.getKind() == MmaKind::Fma) {
    int64_t columns = n() / kFmaLanes[1];
    return {
        Layout::fromLeaves({{kFmaLanes[1], right(columns)}, {kFmaLanes[0], 0}}),
        Layout::fromLeaves({{k(), down(1)}, {columns, right(1)}})};
  }
  int64_t packed = std::max<int64_t>(4 / elementBytes, 1);
  return {Layout::fromLeaves({{4, down(packed)}, {8, right(1)}}),
          Layout::fromLeaves(
              {{packed, down(1)}, {k() / (4 * packed), down(4 * packed)}})};
}

Fragment Instruction::c() const {
  if (attr.getKind() == MmaKind::Fma) {
    int64_t rows = m() / kFmaLanes[0], columns = n() / kFmaLanes[1];
    return {Layout::fromLeaves(
                {{kFmaLanes[1], right(columns)}, {kFmaLanes[0], down(rows)}}),
            Layout::fromLeaves({{columns, right(1)}, {rows, down(1)}})};
  }
  int64_t warps = getIssuingThreads(attr.getKind()) / kWarpThreads;
  int64_t warpRows = m() / warps;
  return {Layout::fromLeaves(
              {{4, right(2)}, {8, down(1)}, {warps, down(warpRows)}}),
          Layout::fromLeaves(
              {{2, right(1)}, {warpRows / 8, down(8)}, {n() / 8, right(8)}})};
}

/// Repeats `one` over `grid`, and then over `repeats`. `steps` is how far an
/// instruction reaches along M and N in this operand: 0 where it is shared.
static Fragment repeat(const Fragment &one, TileShape grid, TileShape repeats,
                       TileShape steps) {
  return {Layout::tuple({one.threads(), Layout(grid[0], steps[0]),
                         Layout(grid[1], steps[1])}),
          Layout::tuple({one.values(), Layout(repeats[0], steps[0] * grid[0]),
                         Layout(repeats[1], steps[1] * grid[1])})};
}

Fragment Instruction::a(TileShape tile, TileShape grid) const {
  return repeat(a(), grid, {tile[0] / grid[0] / m(), 1}, {down(m()), 0});
}

Fragment Instruction::b(TileShape tile, TileShape grid) const {
  return repeat(b(), grid, {1, tile[1] / grid[1] / n()}, {0, right(n())});
}

Fragment Instruction::c(TileShape tile, TileShape grid) const {
  return repeat(c(), grid, {tile[0] / grid[0] / m(), tile[1] / grid[1] / n()},
                {down(m()), right(n())});
}

Fragment Instruction::operand(int side, TileShape tile, TileShape grid,
                              int64_t depth) const {
  Fragment step = side == 0 ? a(tile, grid) : b(tile, grid);
  return {step.threads(),
          Layout::tuple(
              {step.values(), Layout(depth / k(), along(1 - side, k()))})};
}
