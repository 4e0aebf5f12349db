//===- Fields.cpp - Schedules that may lack fields ------------------------===//

#include "Tuning/Fields.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr StringLiteral kOpening = "#tile.schedule<";

llvm::Expected<ScheduleAttr> tilegemm::parseFields(StringRef fields,
                                                   MLIRContext *context) {
  std::string text = fields.trim().starts_with("#")
                         ? fields.trim().str()
                         : (kOpening + fields + ">").str();
  // The generated parser takes a missing number for an absent field.
  std::string reason = "a field has no value";
  Attribute attr;
  if (!llvm::Regex("=[[:space:]]*[,>]").match(text)) {
    reason.clear();
    ScopedDiagnosticHandler keep(context, [&](Diagnostic &diagnostic) {
      if (reason.empty())
        reason = diagnostic.str();
    });
    attr = parseAttribute(text, context);
  }
  if (auto schedule = dyn_cast_if_present<ScheduleAttr>(attr))
    return schedule;
  return llvm::createStringError("cannot read the schedule '" + fields + "': " +
                                 (attr ? "not a #tile.schedule" : reason));
}

std::string tilegemm::formatFields(ScheduleAttr fields) {
  std::string text;
  llvm::raw_string_ostream(text) << fields;
  return StringRef(text).drop_front(kOpening.size()).drop_back().str();
}

ScheduleAttr tilegemm::merge(ScheduleAttr first, ScheduleAttr second) {
  if (!second)
    return first;
  auto pick = [&](auto field) {
    return (first.*field)() ? (first.*field)() : (second.*field)();
  };
  using S = ScheduleAttr;
  return S::get(first.getContext(), pick(&S::getCluster), pick(&S::getBlock),
                pick(&S::getWarp), pick(&S::getMma), pick(&S::getCopy),
                pick(&S::getStages), pick(&S::getRoles), pick(&S::getWork),
                pick(&S::getGroup), pick(&S::getEpilogue), pick(&S::getStore),
                pick(&S::getSplit), pick(&S::getOperands), pick(&S::getBands),
                pick(&S::getEvict), pick(&S::getStart));
}

ScheduleAttr tilegemm::merge(ScheduleAttr fields, const Twine &text) {
  return merge(fields, cantFail(parseFields(text.str(), fields.getContext())));
}

bool tilegemm::isEmpty(ScheduleAttr fields) {
  return !fields ||
         fields == ScheduleAttr::get(fields.getContext(), DenseI64ArrayAttr());
}
