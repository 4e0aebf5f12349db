//===- Tools.h - The entry points of the tools ------------------*- C++ -*-===//
//
// Each tool's `main` lives in the shared library, so that the tools share one
// copy of LLVM and MLIR. It exports only these and the C API.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TOOLS_TOOLS_H
#define TILEGEMM_TOOLS_TOOLS_H

namespace tilegemm {

/// gemm-opt: runs passes on IR.
[[gnu::visibility("default")]] int optMain(int argc, char **argv);
/// gemm-compile: compiles a file to a chosen level.
[[gnu::visibility("default")]] int compileMain(int argc, char **argv);
/// gemm-run: compiles, runs, checks and times a function.
[[gnu::visibility("default")]] int runMain(int argc, char **argv);
/// tilegemm-worker: compiles for the C API.
[[gnu::visibility("default")]] int workerMain(int argc, char **argv);

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_TOOLS_H
