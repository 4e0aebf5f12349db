//===- Object.cpp - An object file for several GPUs, and its header -------===//
//
// Each target has host code of its own, since schedules differ in their tensor
// maps and launches. The exported entry only chooses:
//
//   void tilegemm_f(TileGemmCall *call) {
//     switch (tilegemmAbiChooseTarget(call, {{90, 90}, {80, 89}}, 2, "...")) {
//     case 0: return f_for_sm_90a(call);
//     case 1: return f_for_sm_80(call);
//
//===----------------------------------------------------------------------===//

#include "Export/Object.h"
#include "Conversion/HostToLLVM/RuntimeCalls.h"
#include "Export/Builtins.h"
#include "Pipeline/HostLinker.h"
#include "Pipeline/HostObject.h"
#include "Target/Target.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A target, and GPUs that it serves.
struct Choice {
  const Target *target;
  TileGemmGpuRange gpus;
};

using Entries = DenseMap<const Target *, HostLinker::Functions>;
} // namespace

/// Without repeats, newest first.
static FailureOr<SmallVector<const Target *>>
findTargets(ModuleOp module, ArrayRef<std::string> names) {
  SetVector<const Target *, SmallVector<const Target *>> unique;
  if (names.empty())
    unique.insert(getTarget(module));
  for (const std::string &name : names)
    unique.insert(findTarget(name, module.getLoc()));
  if (unique.contains(nullptr))
    return failure();
  SmallVector<const Target *> targets = unique.takeVector();
  llvm::sort(targets, [](const Target *lhs, const Target *rhs) {
    return lhs->computeCapability > rhs->computeCapability;
  });
  return targets;
}

/// Best first.
static SmallVector<Choice> listChoices(ArrayRef<const Target *> targets,
                                       KernelFormat format) {
  if (format == KernelFormat::Simulator)
    return {{targets.front(), {0, INT32_MAX}}};

  // Code runs on the later GPUs of its own generation.
  SmallVector<Choice> choices;
  for (const Target *target : targets) {
    int32_t own = target->computeCapability;
    choices.push_back(
        {target,
         {own, target->isArchitectureSpecific() ? own : own / 10 * 10 + 9}});
  }
  if (format == KernelFormat::Cubin)
    return choices;

  // PTX runs on later generations too, whose chips may have less shared memory
  // than an earlier flagship.
  for (bool isFlagship : {false, true})
    for (const Target *target : targets)
      if (!target->isArchitectureSpecific() &&
          isFlagship == (target->sharedBytes > getTargets().back().sharedBytes))
        choices.push_back({target, {target->computeCapability, INT32_MAX}});
  return choices;
}

static Value chooseTarget(RuntimeCalls &b, ArrayRef<Choice> choices) {
  SmallVector<TileGemmGpuRange> ranges;
  SetVector<StringRef> names;
  for (const Choice &choice : choices) {
    ranges.push_back(choice.gpus);
    names.insert(choice.target->name);
  }
  StringRef bytes(reinterpret_cast<const char *>(ranges.data()),
                  ranges.size_in_bytes());
  return b.call("tilegemmAbiChooseTarget",
                {b.getData(bytes), b.i32(std::ssize(ranges)),
                 b.getData(llvm::join(names, ", "))},
                b.getI32Type());
}

static void defineEntry(HostModule &module, LLVM::LLVMFuncOp entry,
                        ArrayRef<Choice> choices, const Entries &entries) {
  OpBuilder builder(entry.getContext());
  Block *body = entry.addEntryBlock(builder);
  RuntimeCalls b(module, *body);
  Value chosen = chooseTarget(b, choices);

  SmallVector<Block *> cases;
  for (const Choice &choice : choices) {
    cases.push_back(b.createBlock(&entry.getBody()));
    LLVM::CallOp::create(b, entries.at(choice.target).at(entry.getName()),
                         b.getCall());
    LLVM::ReturnOp::create(b, ValueRange());
  }
  Block *none = b.createBlock(&entry.getBody());
  LLVM::ReturnOp::create(b, ValueRange());
  b.setInsertionPointToEnd(body);
  LLVM::SwitchOp::create(b, chosen, none, ValueRange(),
                         llvm::to_vector(llvm::seq<int32_t>(cases.size())),
                         cases, SmallVector<ValueRange>(cases.size()));
}

/// MLIR's printer escapes what is not printable ASCII, and neither a name nor a
/// type ends in a backslash. So the user's text cannot leave a `//` comment.
static std::string writeHeader(ModuleOp module,
                               ArrayRef<const Target *> targets,
                               ArrayRef<CompiledFunction> functions) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "// Written by gemm-compile, for ";
  llvm::interleaveComma(targets, os,
                        [&](const Target *target) { os << target->name; });
  os << " and ABI version " << TILEGEMM_ABI_VERSION << ".\n"
     << "// Pass these entries to tilegemmQuery and tilegemmRun.\n\n"
     << "#include <tilegemm/Runtime/Runtime.h>\n\n"
     << "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  SymbolTable symbols(module);
  for (const CompiledFunction &function : functions) {
    auto func = symbols.lookup<func::FuncOp>(function.name);
    std::string signature;
    llvm::raw_string_ostream(signature)
        << FlatSymbolRefAttr::get(func) << " : " << func.getFunctionType();
    // The attribute of an unknown dialect is printed as it was written.
    llvm::erase_if(signature, [](char c) { return !llvm::isPrint(c); });
    os << "\n// " << signature << "\n";
    for (unsigned index : function.writtenArguments)
      os << "// Writes argument " << index << ".\n";
    os << "void " << function.symbol << "(TileGemmCall *call);\n";
  }
  os << "\n#ifdef __cplusplus\n}\n#endif\n";
  return text;
}

FailureOr<ObjectFiles> tilegemm::emitObject(ModuleOp module,
                                            ArrayRef<std::string> names,
                                            CompileOptions options) {
  FailureOr<SmallVector<const Target *>> targets = findTargets(module, names);
  if (failed(targets))
    return failure();

  SmallVector<OwningOpRef<ModuleOp>> variants;
  std::vector<CompiledFunction> functions;
  for (const Target *target : *targets) {
    options.target = target->name;
    auto compiled =
        compileToHostCode(*variants.emplace_back(module.clone()), options);
    if (failed(compiled))
      return failure();
    functions = std::move(*compiled);
  }
  if (functions.empty())
    return emitError(module.getLoc(), "there is no function to compile");

  // The exported entries take their names first, so the variants get others.
  OwningOpRef<ModuleOp> code = ModuleOp::create(module.getLoc());
  HostModule host(*code);
  Type call = LLVM::LLVMPointerType::get(module.getContext());
  auto exported =
      llvm::map_to_vector(functions, [&](const CompiledFunction &function) {
        return host.declare(function.symbol, /*result=*/nullptr, call);
      });
  HostLinker linker(host.getSymbols());
  Entries entries;
  for (auto [target, variant] : llvm::zip_equal(*targets, variants)) {
    FailureOr<HostLinker::Functions> linked = linker.link(*variant);
    if (failed(linked))
      return failure();
    entries[target] = std::move(*linked);
  }
  SmallVector<Choice> choices = listChoices(*targets, options.format);
  for (LLVM::LLVMFuncOp entry : exported)
    defineEntry(host, entry, choices, entries);

  // RuntimeCalls builds constants of the arith dialect.
  code->walk([](arith::ConstantOp op) {
    IRRewriter(op).replaceOpWithNewOp<LLVM::ConstantOp>(op, op.getValue());
  });
  if (failed(defineBuiltins(*code)))
    return failure();
  FailureOr<std::string> object = emitHostObject(*code);
  if (failed(object))
    return failure();
  return ObjectFiles{std::move(*object),
                     writeHeader(module, *targets, functions)};
}
