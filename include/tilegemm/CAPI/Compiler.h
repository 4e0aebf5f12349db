//===- Compiler.h - Compiling from C ----------------------------*- C -*-===//
//
// Turns MLIR into an entry that tilegemmQuery and tilegemmRun take. Every
// function may be called from any thread, and tilegemmGetLastError tells why
// one failed. The compiler runs in a child process, so no input can end the
// caller's. See docs/c-api.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CAPI_COMPILER_H
#define TILEGEMM_CAPI_COMPILER_H

#include "tilegemm/Runtime/Runtime.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Opens a device that runs kernels on the CPU, on tensors in host memory.
TileGemmStatus tilegemmOpenSimulator(TileGemmDevice **device);

/// A compiled function.
typedef struct TileGemmProgram TileGemmProgram;

/// Compiles a function of `source`, which is MLIR text or bytecode, or loads it
/// from the kernel cache. The program runs on devices like `device`, or, if
/// that is null, on GPUs of its target. `options` is null, or a list of strings
/// such as "target=sm_90a" that ends in null.
TileGemmStatus tilegemmCompile(const void *source, size_t sourceBytes,
                               const TileGemmDevice *device,
                               const char *const *options,
                               TileGemmProgram **program);

/// No call may be using the program, but its kernels may still be running.
/// Accepts null.
void tilegemmDestroyProgram(TileGemmProgram *program);

/// Valid as long as the program is.
TileGemmEntry tilegemmGetEntry(const TileGemmProgram *program);

/// Whether the program came from the kernel cache.
bool tilegemmWasCached(const TileGemmProgram *program);

/// Later versions may add fields at the end.
typedef struct TileGemmArgumentInfo {
  DLDataType dtype;
  bool isScalar;
  bool isWritten;
} TileGemmArgumentInfo;

int32_t tilegemmGetNumArguments(const TileGemmProgram *program);
int32_t tilegemmGetNumResults(const TileGemmProgram *program);

/// Null if there is no such argument.
const TileGemmArgumentInfo *
tilegemmGetArgumentInfo(const TileGemmProgram *program, int32_t index);

/// The program's IR at the level "problem", "tile", "pipeline", "thread" or
/// "nvvm"; its kernels as "llvm" or "ptx"; or its "warnings". The text is made
/// on request, and is valid as long as the program is.
TileGemmStatus tilegemmGetText(TileGemmProgram *program, const char *name,
                               const char **text);

#ifdef __cplusplus
}
#endif

#endif // TILEGEMM_CAPI_COMPILER_H
