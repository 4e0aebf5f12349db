//===- Fusion.cpp - What one kernel can compute ---------------------------===//

#include "Conversion/LinalgToTile/Fusion.h"

#include "Conversion/LinalgToTile/Contraction.h"
#include "Conversion/LinalgToTile/Reader.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace tilegemm::tile;

/// Each output takes a staging buffer from the ring.
constexpr size_t kMaxOutputs = 4;
/// Bounds the ops beyond the root, and with them the attempts.
constexpr size_t kMaxExtensions = 32;

namespace {
/// One attempt: reads the root, then what else uses the sums, then decides what
/// to store.
class Attempt {
public:
  Attempt(Tensors &tensors, Lessons &lessons, Value root, OpOperand *served,
          Block *scope)
      : tensors(tensors), lessons(lessons), root(root), served(served),
        scope(scope), reader(tensors, lessons, root) {}

  std::optional<Obstacle> run();
  Plan takePlan() { return std::move(reader.plan); }

private:
  bool isInside(OpOperand &use) const;
  bool escapes(Value tensor) const;
  bool isWhole(const Plan::Element &element) const;
  const Plan::Element *findWhole(Value tensor) const;
  bool canExtendTo(OpOperand &use) const;
  std::optional<Obstacle> extend(OpOperand &use, const Polynomials &indices);
  std::optional<Obstacle> chooseResults();

  Tensors &tensors;
  Lessons &lessons;
  Value root;
  OpOperand *served;
  Block *scope;
  Reader reader;
  SmallVector<Operation *> extensions;
};
} // namespace

bool Attempt::isInside(OpOperand &use) const {
  Operation *user = use.getOwner();
  if (&use == served || !readsElements(use))
    return true;
  if (reader.plan.products.contains(user))
    return cast<linalg::LinalgOp>(user).isDpsInit(&use);
  return reader.plan.epilogue.contains(user);
}

bool Attempt::escapes(Value tensor) const {
  return !llvm::all_of(tensor.getUses(),
                       [&](OpOperand &use) { return isInside(use); });
}

/// Whether the kernel passes through each element of the tensor once.
bool Attempt::isWhole(const Plan::Element &element) const {
  Polynomials shape = tensors.getSizes(element.tensor);
  return lessons.space.covers(
      Strided::contiguous(shape).getAddress(element.indices),
      Polynomial::product(shape));
}

const Plan::Element *Attempt::findWhole(Value tensor) const {
  const auto *found =
      llvm::find_if(reader.dependents, [&](const Plan::Element &element) {
        return element.tensor == tensor && isWhole(element);
      });
  return found == reader.dependents.end() ? nullptr : found;
}

bool Attempt::canExtendTo(OpOperand &use) const {
  Operation *user = use.getOwner();
  if (isInside(use) || lessons.excluded.contains(user) ||
      user->getBlock() != scope || user->getNumResults() == 0 ||
      !tensors.isKnown(user->getResult(0)) ||
      tensors.getMemory(user->getResult(0)) ||
      extensions.size() == kMaxExtensions)
    return false;
  auto op = dyn_cast<linalg::LinalgOp>(user);
  if (!op)
    return getReshapeSource(user->getResult(0)) != nullptr;
  return !matchContraction(op) &&
         op.getMatchingIndexingMap(&use).isProjectedPermutation(
             /*allowZeroInResults=*/true);
}

/// Takes in the user of an element that lies at `indices`.
std::optional<Obstacle> Attempt::extend(OpOperand &use,
                                        const Polynomials &indices) {
  Operation *user = use.getOwner();
  OpResult result = user->getOpResult(0);
  std::optional<Polynomials> next;
  if (auto op = dyn_cast<linalg::LinalgOp>(user))
    next = applyMap(op.getIndexingMapMatchingResult(result),
                    invertMap(op.getMatchingIndexingMap(&use), indices));
  else
    next = reader.reshape(use.get(), result, indices);

  size_t sums = reader.plan.kernel->sums.size();
  if (next && isWhole({result, *next, nullptr}) && reader.read(result, *next) &&
      reader.plan.kernel->sums.size() == sums) {
    extensions.push_back(user);
    return std::nullopt;
  }
  // A constant is there for the asking, and a split costs nothing.
  if (!reader.obstacle)
    return Exclude{user};
  const auto *need = std::get_if<Need>(&*reader.obstacle);
  bool isCostly = need ? !need->tensor.getDefiningOp<arith::ConstantOp>()
                       : std::holds_alternative<Exclude>(*reader.obstacle);
  return isCostly ? Exclude{user} : *reader.obstacle;
}

std::optional<Obstacle> Attempt::chooseResults() {
  Plan &plan = reader.plan;
  for (const Plan::Element &element : reader.dependents) {
    Value tensor = element.tensor;
    if (!escapes(tensor))
      continue;
    bool isReturned =
        llvm::any_of(tensor.getUsers(), llvm::IsaPred<func::ReturnOp>);
    const Plan::Element *kept =
        isReturned ? nullptr : findWhole(getStoredForm(tensor));
    if (!kept)
      kept = findWhole(tensor);
    if (!kept)
      return Need{Need::Stored, tensor, "other ops use other parts of it"};
    plan.rootEscapes |= kept->tensor == root;
    if (llvm::none_of(plan.results, [&](const Plan::Element &result) {
          return result.tensor == kept->tensor;
        }))
      plan.results.push_back(*kept);
  }
  if (plan.results.size() <= kMaxOutputs)
    return std::nullopt;
  if (!extensions.empty())
    return Exclude{extensions.back()};
  return Need{Need::Stored, plan.results[1].tensor,
              "a kernel has too many results"};
}

std::optional<Obstacle> Attempt::run() {
  Value element = reader.read(root, lessons.rootIndices);
  if (!element)
    return reader.obstacle;
  reader.plan.results.push_back({root, lessons.rootIndices, element});

  // The list grows as users are taken in.
  for (size_t i = 0; i < reader.dependents.size(); ++i) {
    Plan::Element source = reader.dependents[i];
    if (!isWhole(source))
      continue;
    for (OpOperand &use : source.tensor.getUses())
      if (canExtendTo(use))
        if (std::optional<Obstacle> obstacle = extend(use, source.indices))
          return obstacle;
  }
  reader.plan.space = lessons.space;
  return chooseResults();
}

static void applySplit(Lessons &lessons, const Space::Split &split) {
  Polynomial both = lessons.space.apply(split);
  for (Polynomial &index : lessons.rootIndices)
    index = index.substitute(split.variable, both);
  if (lessons.reductionIndices)
    for (Polynomial &index : *lessons.reductionIndices)
      index = index.substitute(split.variable, both);
}

FailureOr<std::variant<Plan, Need>> tilegemm::tile::planKernel(Tensors &tensors,
                                                               Value root,
                                                               OpOperand *use,
                                                               Block *scope) {
  using Result = std::variant<Plan, Need>;
  Lessons lessons;
  lessons.rootIndices =
      lessons.space.addAxes(tensors.getSizes(root), /*isReduction=*/false);
  // Each lesson splits an axis or excludes an op, and neither goes on for ever.
  while (true) {
    Attempt attempt(tensors, lessons, root, use, scope);
    std::optional<Obstacle> obstacle = attempt.run();
    if (!obstacle)
      return Result(attempt.takePlan());
    if (const auto *need = std::get_if<Need>(&*obstacle))
      return Result(*need);
    if (const auto *split = std::get_if<Space::Split>(&*obstacle))
      applySplit(lessons, *split);
    else if (const auto *exclude = std::get_if<Exclude>(&*obstacle))
      lessons.excluded.insert(exclude->op);
    else
      return failure();
  }
}
