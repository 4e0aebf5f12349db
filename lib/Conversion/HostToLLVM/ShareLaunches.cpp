//===- ShareLaunches.cpp - One copy of equal launches ---------------------===//
//
//   tile.launch { ... %x ... %w0 ... }
//   tile.launch { ... %y ... %w1 ... }
//
//   func.func private @launch(%a, %b) { tile.launch { ... %a ... %b ... } }
//   func.call @launch(%x, %w0)
//   func.call @launch(%y, %w1)
//
// Later passes then work on a kernel once, however many layers use it, and the
// host code that they add for it exists once too.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/PassDetail.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SHARELAUNCHESPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A launch, and the arguments with which a function would stand in for it.
struct Site {
  LaunchOp launch;
  SetVector<Value> arguments;
};

/// Equal launches. Their function is in no module yet.
struct Group {
  OwningOpRef<func::FuncOp> function;
  SmallVector<Site, 1> sites;
};
} // namespace

static SetVector<Value> getCaptures(LaunchOp launch) {
  SetVector<Value> captures;
  captures.insert_range(launch->getOperands());
  getUsedValuesDefinedAbove(launch.getRegion(), captures);
  return captures;
}

/// Whether the host computes where a tile or a view starts. Later passes look
/// at that computation to see whether it is aligned, so it must stay in sight.
static bool takesPositionFromHost(LaunchOp launch) {
  bool found = false;
  visitUsedValuesDefinedAbove(launch.getRegion(), [&](OpOperand *use) {
    Operation *user = use->getOwner();
    found |= llvm::any_of(user->getResultTypes(), llvm::IsaPred<MemRefType>);
    if (!use->get().getType().isIndex() ||
        matchPattern(use->get(), m_Constant()))
      return;
    if (auto loop = dyn_cast<scf::ForOp>(user))
      found |= use != &loop.getUpperBoundMutable();
    else
      found |= isa<LoadOp, RepeatOp, StoreOp>(user) ||
               llvm::any_of(user->getResultTypes(), llvm::IsaPred<IndexType>);
  });
  return found;
}

/// A kernel gets a pointer to the first element, so windows at different
/// offsets can share it.
static Type getParameterType(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return type;
  return MemRefType::Builder(memref).setLayout(
      StridedLayoutAttr::get(type.getContext(), ShapedType::kDynamic,
                             memref.getStridesAndOffset().first));
}

/// Builds a function around a copy of the launch, and lists its arguments.
/// Constants and proofs of alignment shape the kernel, so they are copied too.
static OwningOpRef<func::FuncOp> wrap(Site &site) {
  ImplicitLocOpBuilder b(site.launch.getLoc(), site.launch.getContext());
  auto function = func::FuncOp::create(b, "launch", b.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  b.setInsertionPointToStart(body);

  IRMapping inside;
  auto getParameter = [&](Value value) {
    if (site.arguments.insert(value))
      inside.map(value, body->addArgument(getParameterType(value.getType()),
                                          value.getLoc()));
    return inside.lookup(value);
  };
  for (Value value : getCaptures(site.launch)) {
    if (matchPattern(value, m_Constant())) {
      b.clone(*value.getDefiningOp(), inside);
    } else if (auto aligned = value.getDefiningOp<RequireAlignedOp>()) {
      Value source = aligned.getMatrix();
      while (auto earlier = source.getDefiningOp<RequireAlignedOp>())
        source = earlier.getMatrix();
      Value proven =
          RequireAlignedOp::create(b, getParameter(source), aligned.getDim());
      inside.map(value, proven);
    } else {
      getParameter(value);
    }
  }
  b.clone(*site.launch, inside);
  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(body->getArgumentTypes(), {}));
  return function;
}

static llvm::hash_code hash(func::FuncOp function) {
  llvm::hash_code result = 0;
  function.walk([&](Operation *op) {
    result = llvm::hash_combine(result, op->getName(), op->hashProperties());
  });
  return result;
}

static std::vector<Group> groupLaunches(ModuleOp module) {
  std::vector<Group> groups;
  DenseMap<llvm::hash_code, SmallVector<size_t, 1>> byHash;
  module.walk([&](LaunchOp launch) {
    auto parent = launch->getParentOfType<func::FuncOp>();
    if (!parent || isSharedLaunch(parent) || !launch.getPrepared() ||
        launch.getThreads() || takesPositionFromHost(launch))
      return;
    Site site{launch, {}};
    OwningOpRef<func::FuncOp> function = wrap(site);
    SmallVector<size_t, 1> &similar = byHash[hash(*function)];
    for (size_t index : similar) {
      if (OperationEquivalence::isRegionEquivalentTo(
              &groups[index].function->getBody(), &function->getBody(),
              OperationEquivalence::IgnoreLocations)) {
        groups[index].sites.push_back(std::move(site));
        return;
      }
    }
    similar.push_back(groups.size());
    groups.push_back({std::move(function), {std::move(site)}});
  });
  return groups;
}

static void share(Group &group, SymbolTable &symbols) {
  auto caller = group.sites[0].launch->getParentOfType<func::FuncOp>();
  func::FuncOp function = group.function.release();
  function.setPrivate();
  function->setAttr(kSharedLaunchAttrName, caller.getNameAttr());
  symbols.insert(function, Block::iterator(caller));

  for (Site &site : group.sites) {
    ImplicitLocOpBuilder b(site.launch.getLoc(), site.launch);
    SmallVector<Value> arguments;
    for (auto [value, type] :
         llvm::zip_equal(site.arguments, function.getArgumentTypes()))
      arguments.push_back(value.getType() == type
                              ? value
                              : memref::CastOp::create(b, type, value));
    func::CallOp::create(b, function, arguments);
    site.launch.erase();
  }
}

namespace {
struct ShareLaunchesPass
    : tile::impl::ShareLaunchesPassBase<ShareLaunchesPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (Group &group : groupLaunches(getOperation()))
      if (group.sites.size() > 1)
        share(group, symbols);
  }
};
} // namespace
