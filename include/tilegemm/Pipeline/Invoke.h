//===- Invoke.h - What a host compiler's programs define --------*- C -*-===//
//
// A function that `gemm-compile-marked` compiled keeps its signature, which has
// no room for a device, a stream, an allocator or an error. Its new body leaves
// those to this one function. See docs/embedding.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PIPELINE_INVOKE_H
#define TILEGEMM_PIPELINE_INVOKE_H

#include "tilegemm/Runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Defined by the host, not by TileGemm. It must:
/// - set the `device` of each tensor, whose `device_type` is 0 on entry; that
/// of
///   a scalar is already `kDLCPU`;
/// - for each result, copy what `tilegemmQuery` reports into its `shape`, and
///   allocate its `data`, which then belongs to the function's caller;
/// - call `tilegemmRun`, with a workspace.
void tilegemmInvoke(TileGemmEntry entry, DLTensor *arguments,
                    int32_t numArguments, DLTensor *results,
                    int32_t numResults);

#ifdef __cplusplus
}
#endif

#endif // TILEGEMM_PIPELINE_INVOKE_H
