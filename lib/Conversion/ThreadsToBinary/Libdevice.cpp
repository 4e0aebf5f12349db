//===- Libdevice.cpp - NVIDIA's library of math functions -----------------===//

#include "Conversion/ThreadsToBinary/Libdevice.h"

#include "Target/Ptxas.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tilegemm;

/// Empty if there is none.
static std::string findLibdevice() {
  using llvm::sys::Process;
  if (std::optional<std::string> path = Process::GetEnv("TILEGEMM_LIBDEVICE"))
    return *path;
  SmallVector<std::string> toolkits;
  if (std::optional<std::string> home = Process::GetEnv("CUDA_HOME"))
    toolkits.push_back(*home);
  if (SmallString<128> ptxas; !llvm::sys::fs::real_path(findPtxas(), ptxas))
    toolkits.emplace_back(
        llvm::sys::path::parent_path(llvm::sys::path::parent_path(ptxas)));
  toolkits.emplace_back("/usr/local/cuda");
  for (const std::string &toolkit : toolkits)
    if (std::string path = toolkit + "/nvvm/libdevice/libdevice.10.bc";
        llvm::sys::fs::exists(path))
      return path;
  return {};
}

/// These reduce their operands in loops. A copy for each of a thread's elements
/// would take seconds to compile, and spill.
static bool isLong(const llvm::Function &function) {
  StringRef name = function.getName();
  name.consume_back("f");
  return llvm::is_contained({"__nv_sin", "__nv_cos", "__nv_tan", "__nv_fmod"},
                            name);
}

static LLVM::CallOp findLibraryCall(gpu::GPUModuleOp kernels) {
  LLVM::CallOp found;
  kernels.walk([&](LLVM::CallOp call) {
    if (!found && call.getCallee().value_or("").starts_with("__nv_"))
      found = call;
  });
  return found;
}

LogicalResult tile::linkLibdevice(gpu::GPUModuleOp kernels,
                                  llvm::Module &module) {
  LLVM::CallOp call = findLibraryCall(kernels);
  if (!call)
    return success();
  auto fail = [&](const Twine &reason) {
    return emitError(call.getLoc())
           << "'" << call.getCallee()->drop_front(5)
           << "' needs NVIDIA's libdevice, but " << reason
           << "; set CUDA_HOME to a CUDA Toolkit, or TILEGEMM_LIBDEVICE to "
              "libdevice.10.bc";
  };
  std::string path = findLibdevice();
  if (path.empty())
    return fail("it was not found");
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> library =
      llvm::getLazyIRFileModule(path, error, module.getContext());
  if (!library)
    return fail(path + " cannot be read: " + error.getMessage());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());

  auto internalize = [](llvm::Module &linked, const llvm::StringSet<> &names) {
    for (StringRef name : names.keys())
      if (llvm::GlobalValue *global = linked.getNamedValue(name);
          global && !global->isDeclaration())
        global->setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  if (llvm::Linker::linkModules(module, std::move(library),
                                llvm::Linker::LinkOnlyNeeded, internalize))
    return fail(path + " cannot be linked");
  for (llvm::Function &function : module) {
    if (!function.getName().starts_with("__nv_"))
      continue;
    if (function.isDeclaration())
      return fail(path + " lacks " + function.getName());
    if (isLong(function)) {
      function.removeFnAttr(llvm::Attribute::AlwaysInline);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
  }
  return success();
}
