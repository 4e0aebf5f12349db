//===- LaunchInfo.cpp - Host code as JSON ---------------------------------===//
//
// The document around the steps of each function, and its layout as text.
//
//===----------------------------------------------------------------------===//

#include "Export/LaunchInfo.h"
#include "Conversion/HostToLLVM/Guards.h"
#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Export/Steps.h"
#include "Target/Target.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;
namespace json = llvm::json;

/// Rises when a reader of the last version could misread a document.
constexpr int kLaunchInfoVersion = 1;

/// Adds the checks that an entry makes, and leaves fewer kinds of op.
static LogicalResult simplify(ModuleOp module) {
  assertAlignment(module);
  guardArithmetic(module);
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  return applyPatternsGreedily(module, std::move(patterns));
}

/// The members that say what an object is come first, and its bulk last.
static int getRank(StringRef key) {
  if (llvm::is_contained({"version", "op"}, key))
    return 0;
  if (llvm::is_contained({"name", "target", "symbol", "type"}, key))
    return 1;
  if (llvm::is_contained({"steps", "then", "parameters", "data"}, key))
    return 3;
  return key == "else" ? 4 : 2;
}

static bool isListOfObjects(const json::Value &value) {
  const json::Array *list = value.getAsArray();
  return list && !list->empty() && list->front().getAsObject();
}

/// Gives a line to each object in a list. LLVM's printer would give one to each
/// operand of a formula.
static void print(raw_ostream &os, const json::Value &value, unsigned depth) {
  if (const json::Object *object = value.getAsObject()) {
    auto keys = llvm::to_vector_of<StringRef>(llvm::make_first_range(*object));
    llvm::sort(keys, [](StringRef lhs, StringRef rhs) {
      return std::pair(getRank(lhs), lhs) < std::pair(getRank(rhs), rhs);
    });
    os << "{";
    llvm::interleaveComma(keys, os, [&](StringRef key) {
      print(os << json::Value(key) << ": ", *object->get(key), depth);
    });
    os << "}";
  } else if (const json::Array *list = value.getAsArray()) {
    bool isTall = isListOfObjects(value);
    llvm::ListSeparator separator(isTall ? "," : ", ");
    os << "[";
    for (const json::Value &element : *list) {
      os << separator;
      if (isTall)
        os << "\n" << llvm::indent(depth + 1, 2);
      print(os, element, depth + 1);
    }
    if (isTall)
      os << "\n" << llvm::indent(depth, 2);
    os << "]";
  } else {
    os << value;
  }
}

FailureOr<std::string> tilegemm::emitLaunchInfo(ModuleOp module) {
  const Target *target = getTarget(module);
  if (!target || failed(simplify(module)))
    return failure();

  SymbolTable symbols(module);
  json::Array functions;
  for (auto func : module.getOps<func::FuncOp>()) {
    if (func.isExternal() || isSharedLaunch(func))
      continue;
    FailureOr<json::Object> function = describeFunction(func, symbols);
    if (failed(function))
      return failure();
    functions.push_back(std::move(*function));
  }

  std::string text;
  llvm::raw_string_ostream os(text);
  print(os,
        json::Object{{"version", kLaunchInfoVersion},
                     {"target", StringRef(target->name)},
                     {"functions", std::move(functions)}},
        /*depth=*/0);
  return text + "\n";
}
