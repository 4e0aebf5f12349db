//===- CublasLtApi.h - The part of cuBLASLt that we call --------*- C++ -*-===//
//
// Declared here because a machine that builds TileGemm need not have cuBLAS.
// The values are the same in cuBLAS 12 and 13.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_CUBLASLTAPI_H
#define TILEGEMM_EXECUTION_CUBLASLTAPI_H

#include <cstddef>
#include <cstdint>

namespace tilegemm::exec::cublas {

using Handle = struct OpaqueHandle *;
using Operation = struct OpaqueOperation *;
using Layout = struct OpaqueLayout *;
using Preference = struct OpaquePreference *;

/// 0 is success.
using Status = int;

enum class DataType : int {
  F32 = 0,
  F64 = 1,
  F16 = 2,
  I8 = 3,
  I32 = 10,
  BF16 = 14,
  I16 = 20,
  I64 = 24,
  E4M3 = 28,
  E5M2 = 29,
};
enum class ComputeType : int { F32 = 68, F64 = 70, I32 = 72, TF32 = 77 };
enum class OperationAttribute : int { TransposeA = 3, TransposeB = 4 };
enum class LayoutAttribute : int { BatchCount = 5, BatchStride = 6 };
enum class PreferenceAttribute : int {
  WorkspaceBytes = 1,
  ReductionSchemes = 3,
  AlignmentA = 5,
  AlignmentB = 6,
  AlignmentC = 7,
  AlignmentD = 8,
};
/// The one way of splitting K that does not round parts to the result's type.
inline constexpr uint32_t kReduceInComputeType = 2;

struct Algorithm {
  uint64_t data[8];
};
struct HeuristicResult {
  Algorithm algorithm;
  size_t workspaceBytes;
  Status state;
  float waves;
  int reserved[4];
};

// NOLINTBEGIN(readability-identifier-naming): cuBLASLt chose these names.
/// Each member is the library's function with the prefix "cublasLt".
struct Api {
  Status (*Create)(Handle *);
  Status (*Destroy)(Handle);
  const char *(*GetStatusString)(Status);
  Status (*MatmulDescCreate)(Operation *, ComputeType, DataType scale);
  Status (*MatmulDescDestroy)(Operation);
  Status (*MatmulDescSetAttribute)(Operation, OperationAttribute, const void *,
                                   size_t);
  Status (*MatrixLayoutCreate)(Layout *, DataType, uint64_t rows,
                               uint64_t columns, int64_t leadingDimension);
  Status (*MatrixLayoutDestroy)(Layout);
  Status (*MatrixLayoutSetAttribute)(Layout, LayoutAttribute, const void *,
                                     size_t);
  Status (*MatmulPreferenceCreate)(Preference *);
  Status (*MatmulPreferenceDestroy)(Preference);
  Status (*MatmulPreferenceSetAttribute)(Preference, PreferenceAttribute,
                                         const void *, size_t);
  Status (*MatmulAlgoGetHeuristic)(Handle, Operation, Layout a, Layout b,
                                   Layout c, Layout d, Preference,
                                   int requested, HeuristicResult *,
                                   int *found);
  Status (*Matmul)(Handle, Operation, const void *alpha, const void *a, Layout,
                   const void *b, Layout, const void *beta, const void *c,
                   Layout, void *d, Layout, const Algorithm *, void *workspace,
                   size_t workspaceBytes, void *stream);
};
// NOLINTEND(readability-identifier-naming)

} // namespace tilegemm::exec::cublas

#endif // TILEGEMM_EXECUTION_CUBLASLTAPI_H
