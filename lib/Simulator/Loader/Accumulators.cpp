//===- Accumulators.cpp - Tracks accumulators in flight -------------------===//
//
// In the IR a wgmma's result is an ordinary value, which is merely moved
// through block arguments and aggregates until its wait. Each value that may
// hold one gets a shadow: the ticket of the latest wgmma that it holds results
// of. Any other use of the value first checks the ticket.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Loader/Instrumenter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tilegemm::sim;

/// Whether `op` only regroups values, and so becomes no instruction.
static bool isCarrier(Operation *op) {
  return isa<LLVM::InsertValueOp, LLVM::ExtractValueOp, LLVM::InsertElementOp,
             LLVM::ExtractElementOp, LLVM::ShuffleVectorOp>(op);
}

/// Both forms take their accumulators first.
static bool isWgmma(Operation *op) {
  return isa<NVVM::WgmmaMmaAsyncOp>(op) ||
         op->getName().getStringRef() == "tile.wgmma";
}

namespace {
class AccumulatorTracker {
public:
  explicit AccumulatorTracker(Instrumenter &instrumenter)
      : instrumenter(instrumenter), builder(instrumenter.builder) {}

  void run();

private:
  void findTrackedValues();
  void passTicketsToBlocks();
  void checkUses(Block &block);
  Value getTicket(Value value);

  Instrumenter &instrumenter;
  OpBuilder &builder;
  llvm::SetVector<Value> tracked;
  DenseMap<Value, Value> tickets;
  /// The ops of the kernel itself that use a tracked value.
  DenseSet<Operation *> users;
  Value noTicket;
};
} // namespace

void AccumulatorTracker::findTrackedValues() {
  instrumenter.kernel.walk([&](Operation *op) {
    if (!isWgmma(op))
      return;
    tracked.insert(op->getResult(0));
    users.insert(op);
  });
  for (size_t i = 0; i < tracked.size(); ++i) {
    for (OpOperand &use : tracked[i].getUses()) {
      Operation *user = use.getOwner();
      if (isCarrier(user)) {
        tracked.insert(user->getResult(0));
        continue;
      }
      std::optional<BlockArgument> argument;
      if (auto branch = dyn_cast<BranchOpInterface>(user))
        argument = branch.getSuccessorBlockArgument(use.getOperandNumber());
      if (argument)
        tracked.insert(*argument);
      else
        users.insert(user);
    }
  }
}

Value AccumulatorTracker::getTicket(Value value) {
  if (!tracked.contains(value))
    return noTicket;
  if (Value known = tickets.lookup(value))
    return known;

  OpBuilder::InsertionGuard guard(builder);
  Operation *op = value.getDefiningOp();
  builder.setInsertionPointAfter(op);
  Value ticket = noTicket;
  if (!isCarrier(op))
    ticket = instrumenter.call(op, takeTicket(), {}, builder.getI32Type())[0];
  else
    for (Value operand : op->getOperands()) {
      Value other = getTicket(operand);
      if (ticket == noTicket)
        ticket = other;
      else if (other != noTicket && other != ticket)
        ticket = LLVM::UMaxOp::create(builder, op->getLoc(), ticket, other);
    }
  return tickets[value] = ticket;
}

void AccumulatorTracker::passTicketsToBlocks() {
  SmallVector<BlockArgument> arguments;
  for (Value value : tracked) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      arguments.push_back(argument);
      tickets[argument] = argument.getOwner()->addArgument(builder.getI32Type(),
                                                           argument.getLoc());
    }
  }
  for (BlockArgument argument : arguments) {
    for (BlockOperand &edge : argument.getOwner()->getUses()) {
      SuccessorOperands passed =
          cast<BranchOpInterface>(edge.getOwner())
              .getSuccessorOperands(edge.getOperandNumber());
      passed.append(getTicket(passed[argument.getArgNumber()]));
    }
  }
}

void AccumulatorTracker::checkUses(Block &block) {
  DenseSet<Value> checked = {noTicket};
  for (Operation &op : block) {
    if (!users.contains(&op))
      continue;
    builder.setInsertionPoint(&op);
    if (isWgmma(&op))
      instrumenter.call(&op, checkWgmmaFence(), getTicket(op.getOperand(0)));
    for (Value operand : op.getOperands().drop_front(isWgmma(&op) ? 1 : 0))
      if (Value ticket = getTicket(operand); checked.insert(ticket).second)
        instrumenter.call(&op, touchAccumulator(), ticket);
  }
}

void AccumulatorTracker::run() {
  builder.setInsertionPointToStart(&instrumenter.kernel.front());
  noTicket = instrumenter.getConstant(0);
  findTrackedValues();
  passTicketsToBlocks();
  for (Block &block : instrumenter.kernel.getBody())
    checkUses(block);
}

void tilegemm::sim::trackAccumulators(Instrumenter &instrumenter) {
  AccumulatorTracker(instrumenter).run();
}
