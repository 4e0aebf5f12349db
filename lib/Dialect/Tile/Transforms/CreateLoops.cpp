//===- CreateLoops.cpp - From a product to a program on tiles -------------===//
//
// The only pass that makes a loop over K.
//
//   tile.gemm %a, %b outputs(%d) schedule(<block = [128, 256, 64], ...>) {...}
//
//   tile.launch {
//     tile.for_tiles (%m, %n) in (%M, %N) step [128, 256] {
//       %sum = scf.for %k = 0 to %K step 64 iter_args(%acc = %zeros) {
//         yield tile.mma (tile.load %a[%m, %k]), (tile.load %b[%k, %n]), %acc
//       }
//       tile.store (tile.map %sum {...}), %d[%m, %n]
//     }
//   }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Names.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_CREATELOOPSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Makes the host compare the sizes that the types leave open.
static void requireMatchingSizes(ImplicitLocOpBuilder &b, GemmOp gemm) {
  auto require = [&](StringRef size, Value lhs, int64_t lhsDim, Value rhs,
                     int64_t rhsDim) {
    Value left = getSize(b, lhs, lhsDim), right = getSize(b, rhs, rhsDim);
    if (!isEqualConstantIntOrValue(left, right))
      RequireEqualOp::create(b, left, right,
                             (describeMatrix(lhs) + " and " +
                              describeMatrix(rhs) + " disagree on " + size)
                                 .str());
  };
  Value lhs = gemm.getA(), rhs = gemm.getB(), result = gemm.getOutputs()[0];
  require("K", lhs, -1, rhs, -2);
  for (Value matrix : gemm->getOperands().drop_front(2)) {
    require("M", lhs, -2, matrix, -2);
    require("N", rhs, -1, matrix, -1);
  }
  for (Value matrix : gemm->getOperands())
    for (int64_t dim : llvm::seq(getMemRefDim(matrix, 0)))
      if (matrix != result)
        require("the batch", matrix, dim, result, dim);
}

static Value load(ImplicitLocOpBuilder &b, Value matrix, ValueRange batch,
                  Value row, Value column, TileShape shape) {
  SmallVector<Value> indices(batch.take_front(getMemRefDim(matrix, 0)));
  indices.append({row, column});
  return LoadOp::create(
      b, RankedTensorType::get(shape, getElementTypeOrSelf(matrix)), matrix,
      indices);
}

static Value accumulate(ImplicitLocOpBuilder &b, GemmOp gemm, Value lhs,
                        Value rhs, Value acc) {
  auto mma = [&](Value start) {
    return MmaOp::create(b, lhs, rhs, start, InstructionAttr(), /*async=*/false,
                         gemm.getUnsignedA(), gemm.getUnsignedB(),
                         gemm.getTf32());
  };
  if (!getElementTypeOrSelf(lhs).isFloat(8))
    return mma(acc);
  // See kFp8PromotionDepth.
  Value partial = mma(buildZeros(b, acc.getType()));
  return buildMap(b, {acc, partial}, [&](ValueRange sums) {
    return arith::AddFOp::create(b, sums[0], sums[1]);
  });
}

static void createLoops(GemmOp gemm, const Schedule &schedule) {
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm);
  requireMatchingSizes(b, gemm);
  Value result = gemm.getOutputs().front();
  SmallVector<Value> bounds;
  for (int64_t dim : llvm::seq(getMemRefDim(result, 2)))
    bounds.push_back(getSize(b, result, dim));
  SmallVector<int64_t> steps(bounds.size() - 2, 1);
  llvm::append_range(steps, schedule.block);
  Value depth = getSize(b, gemm.getA(), -1);

  b.setInsertionPointToStart(
      LaunchOp::create(b, gemm.getScheduleAttr()).getBody());
  Block *body = ForTilesOp::create(b, bounds, steps).getBody();
  b.setInsertionPointToStart(body);
  ValueRange indices = body->getArguments();
  Value m = indices.end()[-2], n = indices.back();

  Block &epilogue = gemm.getEpilogue().front();
  auto sumType =
      RankedTensorType::get(schedule.block, epilogue.getArgument(0).getType());
  Value zeros = buildZeros(b, sumType);
  Value zero = Int::index(b, 0), step = Int::index(b, schedule.blockK);
  auto loop = scf::ForOp::create(
      b, zero, depth, step, zeros,
      [&](OpBuilder &, Location, Value k, ValueRange acc) {
        Value lhs = load(b, gemm.getA(), indices, m, k,
                         {schedule.block[0], schedule.blockK});
        Value rhs = load(b, gemm.getB(), indices, k, n,
                         {schedule.blockK, schedule.block[1]});
        scf::YieldOp::create(b, accumulate(b, gemm, lhs, rhs, acc[0]));
      });

  SmallVector<Value> tiles = {loop.getResult(0)};
  for (Value input : gemm.getInputs())
    tiles.push_back(load(b, input, indices, m, n, schedule.block));
  SmallVector<Type> types;
  for (Value output : gemm.getOutputs())
    types.push_back(sumType.clone(getElementTypeOrSelf(output)));
  auto map = MapOp::create(b, types, tiles);
  map.getRegion().takeBody(gemm.getEpilogue());
  for (auto [tile, output] :
       llvm::zip_equal(map.getResults(), gemm.getOutputs()))
    StoreOp::create(b, tile, output, indices);
  gemm.erase();
}

namespace {
struct CreateLoopsPass : tile::impl::CreateLoopsPassBase<CreateLoopsPass> {
  void runOnOperation() override {
    getOperation().walk([&](GemmOp gemm) {
      if (auto schedule = Schedule::fromAttr(gemm.getScheduleAttr()))
        return createLoops(gemm, *schedule);
      gemm.emitError("the schedule is incomplete; run -tile-select-schedule");
      signalPassFailure();
    });
  }
};
} // namespace
