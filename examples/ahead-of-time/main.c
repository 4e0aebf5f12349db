// Runs linear.mlir, which was compiled at build time, and checks its result.
// The program links the runtime and nothing else of TileGemm's.

#include "linear.h"

#include <stdio.h>
#include <stdlib.h>

enum { M = 300, N = 192, K = 256 };

static TileGemmDevice *gpu;

static void check(TileGemmStatus status) {
  if (status == TILEGEMM_SUCCESS)
    return;
  fprintf(stderr, "error: %s\n", tilegemmGetLastError());
  exit(EXIT_FAILURE);
}

static DLTensor allocateMatrix(int64_t *shape, uint8_t bits) {
  DLTensor matrix = {.device = tilegemmGetDeviceInfo(gpu)->location,
                     .ndim = 2,
                     .dtype = {kDLInt, bits, 1},
                     .shape = shape};
  check(tilegemmAllocate(gpu, shape[0] * shape[1] * bits / 8, &matrix.data));
  return matrix;
}

int main(void) {
  static int8_t x[M * K], w[N * K];
  static int32_t y[M * N];
  for (int i = 0; i < M * K; ++i)
    x[i] = (int8_t)(i % 251 - 125);
  for (int i = 0; i < N * K; ++i)
    w[i] = (int8_t)(i % 241 - 120);

  check(tilegemmOpenCudaDevice(TILEGEMM_CURRENT_DEVICE, &gpu));
  int64_t xShape[] = {M, K}, wShape[] = {N, K};
  DLTensor arguments[] = {allocateMatrix(xShape, 8), allocateMatrix(wShape, 8)};
  check(tilegemmCopy(gpu, arguments[0].data, x, sizeof x));
  check(tilegemmCopy(gpu, arguments[1].data, w, sizeof w));

  TileGemmResultShape shape;
  size_t workspaceBytes;
  check(tilegemmQuery(tilegemm_linear, gpu, arguments, 2, &shape, 1,
                      &workspaceBytes));
  DLTensor result = allocateMatrix(shape.shape, 32);
  void *workspace;
  check(tilegemmAllocate(gpu, workspaceBytes, &workspace));

  check(tilegemmRun(tilegemm_linear, gpu, /*stream=*/NULL, arguments, 2,
                    &result, 1, workspace, workspaceBytes));
  check(tilegemmSynchronize(gpu, /*stream=*/NULL));
  check(tilegemmCopy(gpu, y, result.data, sizeof y));

  int wrong = 0;
  for (int m = 0; m < M; ++m) {
    for (int n = 0; n < N; ++n) {
      int32_t sum = 0;
      for (int k = 0; k < K; ++k)
        sum += x[m * K + k] * w[n * K + k];
      wrong += y[m * N + n] != sum;
    }
  }
  printf("%d of %d elements are wrong on %s\n", wrong, M * N,
         tilegemmGetDeviceInfo(gpu)->name);

  tilegemmFree(gpu, arguments[0].data);
  tilegemmFree(gpu, arguments[1].data);
  tilegemmFree(gpu, result.data);
  tilegemmFree(gpu, workspace);
  tilegemmCloseDevice(gpu);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
