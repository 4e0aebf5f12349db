//===- SimplifyBroadcasts.cpp - Load a bias without masking its rows ------===//
//
// Past a matrix's last row a load gives zeros, so the rows of a broadcast tile
// differ, and each costs registers and a select. But if the only stores that
// see those zeros drop them, every tile may as well lie inside:
//
//   tile.load %bias[%m, %n] : memref<?x?xf16, strided<[0, 1]>>
//
//   tile.load %rows[0, %n] : memref<128x?xf16, strided<[0, 1]>>
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SIMPLIFYBROADCASTSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static Value withoutAlignment(Value matrix) {
  auto aligned = matrix.getDefiningOp<RequireAlignedOp>();
  return aligned ? aligned.getMatrix() : matrix;
}

namespace {
/// The sizes that the host has found equal by the time of a launch.
class EqualSizes {
public:
  explicit EqualSizes(LaunchOp launch) : launch(launch) {
    for (Operation *scope = launch; scope->getBlock();
         scope = scope->getParentOp())
      for (Operation *op = scope; op; op = op->getPrevNode())
        if (isa<RequireEqualOp>(op))
          classes.unionSets(getKey(op->getOperand(0)),
                            getKey(op->getOperand(1)));
  }

  /// Whether `matrix` has `size` rows (0) or columns (1).
  bool hasSize(Value matrix, int dim, Value size) const {
    ImplicitLocOpBuilder b(size.getLoc(), launch);
    Value own = getSize(b, withoutAlignment(matrix), getMemRefDim(matrix, dim));
    return classes.isEquivalent(getKey(own), getKey(size));
  }

private:
  /// A constant, a memref's dimension, or some other value.
  using Key = std::pair<Value, int64_t>;

  static Key getKey(Value size) {
    if (std::optional<int64_t> constant = getConstantIntValue(size))
      return {Value(), *constant};
    if (auto dim = size.getDefiningOp<memref::DimOp>();
        dim && dim.getConstantIndex())
      return {dim.getSource(), *dim.getConstantIndex()};
    return {size, 0};
  }

  LaunchOp launch;
  llvm::EquivalenceClasses<Key> classes;
};
} // namespace

/// The stores that `load` reaches through maps; nothing if it has other uses.
static std::optional<SmallVector<StoreOp>> findStores(LoadOp load) {
  SmallVector<StoreOp> stores;
  SetVector<Operation *> users(llvm::from_range, load->getUsers());
  for (size_t i = 0; i < users.size(); ++i) {
    if (auto store = dyn_cast<StoreOp>(users[i]))
      stores.push_back(store);
    else if (isa<MapOp>(users[i]))
      users.insert_range(users[i]->getUsers());
    else
      return std::nullopt;
  }
  return stores;
}

/// Whether `access` follows the work loop along `dim`, in a matrix that ends
/// where the loop does.
template <typename Op>
static bool endsWithLoop(Op access, int dim, ForTilesOp tiles,
                         const EqualSizes &sizes) {
  return access.getIndices().take_back(2)[dim] ==
             tiles.getBody()->getArguments().take_back(2)[dim] &&
         sizes.hasSize(access.getMatrix(), dim,
                       tiles.getBounds().take_back(2)[dim]);
}

/// Makes `load` take the start of a view that is one tile long along `dims`.
static void loadWithinView(LoadOp load, ArrayRef<int> dims) {
  ImplicitLocOpBuilder b(load.getLoc(), load->getParentOfType<LaunchOp>());
  Value matrix = load.getMatrix();
  auto metadata =
      memref::ExtractStridedMetadataOp::create(b, withoutAlignment(matrix));
  SmallVector<OpFoldResult> sizes = metadata.getConstifiedMixedSizes();
  for (int dim : dims) {
    int64_t index = getMemRefDim(matrix, dim);
    sizes[index] = b.getIndexAttr(load.getType().getDimSize(dim));
    load.getIndicesMutable()[index].set(Int::index(b, 0));
  }
  Value view = memref::ReinterpretCastOp::create(
      b, metadata.getBaseBuffer(), metadata.getConstifiedMixedOffset(), sizes,
      metadata.getConstifiedMixedStrides());
  if (std::optional<int> aligned = getAlignedDim(matrix))
    view = RequireAlignedOp::create(b, view, *aligned);
  load.getMatrixMutable().set(view);
}

static void simplify(ForTilesOp tiles) {
  std::optional<EqualSizes> sizes;
  tiles.walk([&](LoadOp load) {
    SmallVector<int> dims = getBroadcastDims(load.getMatrix());
    std::optional<SmallVector<StoreOp>> stores = findStores(load);
    if (dims.empty() || !stores)
      return;
    if (!sizes)
      sizes.emplace(tiles.getParentOp());
    llvm::erase_if(dims, [&](int dim) {
      return !endsWithLoop(load, dim, tiles, *sizes) ||
             !llvm::all_of(*stores, [&](StoreOp store) {
               return endsWithLoop(store, dim, tiles, *sizes);
             });
    });
    if (!dims.empty())
      loadWithinView(load, dims);
  });
}

namespace {
struct SimplifyBroadcastsPass
    : tile::impl::SimplifyBroadcastsPassBase<SimplifyBroadcastsPass> {
  void runOnOperation() override { getOperation().walk(simplify); }
};
} // namespace
