//===- RowSums.cpp - The kernel behind zero points ------------------------===//

#include "Conversion/LinalgToTile/RowSums.h"

#include "Dialect/Tile/Transforms/Builders.h"

using namespace mlir;

void tilegemm::tile::buildRowSums(ImplicitLocOpBuilder &b, Value matrix,
                                  bool isUnsigned, Value sums) {
  // Few rows, so that there are many blocks; but a sector of each column.
  TileShape shape =
      guessContiguousDim(matrix) == 1 ? TileShape{8, 512} : TileShape{32, 128};
  SmallVector<Value> bounds;
  for (int64_t dim : llvm::seq(getMemRefDim(sums, 2)))
    bounds.push_back(getSize(b, sums, dim));
  SmallVector<int64_t> steps(bounds.size(), 1);
  steps.end()[-2] = shape[0];
  Value depth = getSize(b, matrix, -1);

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(LaunchOp::create(b, ScheduleAttr()).getBody());
  Block *body = ForTilesOp::create(b, bounds, steps).getBody();
  b.setInsertionPointToStart(body);
  Type i32 = b.getI32Type();
  Value zeros = buildZeros(b, RankedTensorType::get(shape, i32));
  Value zero = Int::index(b, 0), step = Int::index(b, shape[1]);
  auto accumulate = [&](ValueRange elements) {
    return Int(b, elements[0]) +
           (isUnsigned ? Value(arith::ExtUIOp::create(b, i32, elements[1]))
                       : arith::ExtSIOp::create(b, i32, elements[1]));
  };
  auto loop = scf::ForOp::create(
      b, zero, depth, step, zeros,
      [&](OpBuilder &, Location, Value k, ValueRange partial) {
        SmallVector<Value> indices(body->getArguments());
        indices.back() = k;
        Value tile = LoadOp::create(
            b, RankedTensorType::get(shape, b.getI8Type()), matrix, indices);
        scf::YieldOp::create(b, buildMap(b, {partial[0], tile}, accumulate));
      });
  Value column = ReduceOp::create(b, RankedTensorType::get({shape[0], 1}, i32),
                                  ReduceKind::Add, loop.getResult(0), 1);
  StoreOp::create(b, column, sums, body->getArguments());
}
