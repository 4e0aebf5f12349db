//===- Remarks.cpp - What was fused, and what was not ---------------------===//

#include "Conversion/LinalgToTile/Remarks.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace tilegemm::tile;

static remark::RemarkOpts getOptions() {
  return remark::RemarkOpts::name("fusion").category("tilegemm");
}

static std::string describe(Operation *op) {
  std::string text = op->getName().getStringRef().str();
  if (auto loc = op->getLoc()->findInstanceOf<FileLineColLoc>())
    text += " (line " + std::to_string(loc.getLine()) + ")";
  return text;
}

void tilegemm::tile::remarkOnPlan(const Plan &plan) {
  Location loc = plan.products.empty() ? plan.results.front().tensor.getLoc()
                                       : plan.products.front()->getLoc();
  if (!loc.getContext()->getRemarkEngine())
    return;

  SmallVector<std::string> parts;
  auto list = [&](StringRef heading, auto &&ops, bool views) {
    SmallVector<std::string> names;
    for (Operation *op : ops)
      if (!isa<tensor::EmptyOp, arith::ConstantOp, linalg::FillOp>(op) &&
          views == static_cast<bool>(getViewSource(op->getResult(0))))
        names.push_back(describe(op));
    if (!names.empty())
      parts.push_back((heading + " " + llvm::join(names, ", ")).str());
  };
  list("multiplies", plan.products, false);
  list("prologue:", plan.prologue, false);
  list(plan.products.empty() ? "computes" : "epilogue:", plan.epilogue, false);
  if (parts.empty())
    parts.emplace_back("copies");
  list("as strides:",
       llvm::concat<Operation *const>(plan.prologue, plan.epilogue), true);
  if (plan.results.size() > 1)
    parts.push_back(std::to_string(plan.results.size()) + " results");
  std::string text = llvm::join(parts, "; ");
  if (plan.products.empty())
    remark::missed(loc, getOptions())
        << remark::reason("no product is near, so a plain kernel {0}", text);
  else
    remark::passed(loc, getOptions()) << remark::add("one kernel {0}", text);
}

void tilegemm::tile::remarkUnfused(Location loc, const Twine &subject,
                                   StringRef reason) {
  remark::missed(loc, getOptions())
      << remark::reason("{0}, since {1}", subject.str(), reason);
}
