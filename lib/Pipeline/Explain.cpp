//===- Explain.cpp - What was compiled, in words --------------------------===//

#include "Pipeline/Explain.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Remarks.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// What ptxas said of the kernel, if it has been assembled.
static DictionaryAttr getReport(DispatchOp dispatch) {
  auto binary = SymbolTable::lookupNearestSymbolFrom<gpu::BinaryOp>(
      dispatch, dispatch.getModuleAttr());
  if (!binary)
    return nullptr;
  DictionaryAttr reports =
      cast<gpu::ObjectAttr>(binary.getObjects()[0]).getProperties();
  return reports ? reports.getAs<DictionaryAttr>(dispatch.getKernel())
                 : nullptr;
}

static bool testsAlignment(Value condition) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return llvm::any_of(both.getOperands(), testsAlignment);
  return condition.getDefiningOp<IsAlignedOp>();
}

/// `site` is the dispatch, or the call of the function that holds it.
static StringRef describePurpose(DispatchOp dispatch, Operation *site) {
  if (!dispatch.getSchedule())
    return "is a plain kernel, with no product";
  // The test for alignment comes last, so it is the innermost around a launch.
  auto branch = dyn_cast<scf::IfOp>(site->getParentOp());
  bool isFallback = branch && site->getBlock() == branch.elseBlock() &&
                    testsAlignment(branch.getCondition());
  return isFallback ? "multiplies, for a result or an input that is not aligned"
                    : "multiplies";
}

static void explainKernel(DispatchOp dispatch, Operation *site,
                          raw_ostream &os) {
  os << dispatch.getKernel() << " " << describePurpose(dispatch, site) << "\n";
  if (ScheduleAttr schedule = dispatch.getScheduleAttr())
    os << "  schedule:  " << schedule << "\n";
  os << "  resources: " << dispatch.getThreads() << " threads, "
     << dispatch.getSharedBytes() << " bytes of shared memory";
  if (DictionaryAttr report = getReport(dispatch)) {
    auto registers = report.getAs<IntegerAttr>("registers");
    auto spills = report.getAs<IntegerAttr>("spill_bytes");
    if (registers && spills)
      os << ", " << registers.getInt() << " registers at launch, "
         << spills.getInt() << " bytes spilled";
  }
  os << "\n";
}

void tilegemm::explain(ModuleOp module, raw_ostream &os) {
  if (auto target =
          module->getAttrOfType<StringAttr>(TileDialect::kTargetAttrName))
    os << "target " << target.getValue() << "\n";
  llvm::StringMap<Operation *> calls;
  module.walk(
      [&](func::CallOp call) { calls.try_emplace(call.getCallee(), call); });
  llvm::StringSet<> seen;
  module.walk([&](DispatchOp dispatch) {
    Operation *call =
        calls.lookup(dispatch->getParentOfType<func::FuncOp>().getName());
    if (seen.insert(dispatch.getKernel()).second)
      explainKernel(dispatch, call ? call : dispatch, os);
  });
}

namespace {
struct Streamer : remark::detail::MLIRRemarkStreamerBase {
  explicit Streamer(raw_ostream &os) : os(os) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    if (auto loc = remark.getLocation()->findInstanceOf<FileLineColLoc>())
      os << loc.getFilename().getValue() << ":" << loc.getLine() << ": ";
    llvm::remarks::Type type = remark.getRemarkType();
    os << (type == llvm::remarks::Type::Passed   ? "fused: "
           : type == llvm::remarks::Type::Missed ? "not fused: "
           : remark.getRemarkName() == "tuned"   ? "tuned: "
                                                 : "cost model: ");
    for (const remark::detail::Remark::Arg &part : remark.getArgs())
      os << part.val;
    os << "\n";
  }

  raw_ostream &os;
};
} // namespace

RemarkPrinter::RemarkPrinter(MLIRContext *context, raw_ostream *os) {
  remark::RemarkCategories categories;
  categories.passed = categories.missed = categories.analysis = "tilegemm";
  if (os && !context->getRemarkEngine() &&
      succeeded(remark::enableOptimizationRemarks(
          *context, std::make_unique<Streamer>(*os),
          std::make_unique<remark::RemarkEmittingPolicyAll>(), categories)))
    enabled = context;
}

RemarkPrinter::~RemarkPrinter() {
  if (enabled)
    enabled->setRemarkEngine(nullptr);
}
