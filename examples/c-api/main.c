//===- main.c - Compiling and launching through the C API -----------------===//
//
// Multiplies two matrices on the GPU, or on the simulator if there is none, and
// checks the product.
//
//===----------------------------------------------------------------------===//

#include <tilegemm/CAPI/Compiler.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { M = 100, N = 48, K = 36 };

static const char source[] =
    "func.func @accumulate(%a: memref<?x?xf32>, %b: memref<?x?xf32>,\n"
    "                      %c: memref<?x?xf32>) {\n"
    "  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>)\n"
    "      outs(%c : memref<?x?xf32>)\n"
    "  return\n"
    "}\n";

static void check(TileGemmStatus status) {
  if (status == TILEGEMM_SUCCESS)
    return;
  fprintf(stderr, "%s\n", tilegemmGetLastError());
  exit(EXIT_FAILURE);
}

static DLTensor upload(TileGemmDevice *device, const void *elements,
                       int64_t *shape) {
  DLTensor tensor = {.device = tilegemmGetDeviceInfo(device)->location,
                     .ndim = 2,
                     .dtype = {kDLFloat, 32, 1},
                     .shape = shape};
  size_t bytes = shape[0] * shape[1] * sizeof(float);
  check(tilegemmAllocate(device, bytes, &tensor.data));
  check(tilegemmCopy(device, tensor.data, elements, bytes));
  return tensor;
}

int main(void) {
  static float a[M][K], b[K][N], c[M][N];
  for (int k = 0; k < K; ++k) {
    for (int m = 0; m < M; ++m)
      a[m][k] = (float)((m + 2 * k) % 7 - 3);
    for (int n = 0; n < N; ++n)
      b[k][n] = (float)((3 * k + n) % 5 - 2);
  }

  TileGemmDevice *device;
  TileGemmStatus status =
      tilegemmOpenCudaDevice(TILEGEMM_CURRENT_DEVICE, &device);
  bool isSimulated = status == TILEGEMM_NO_DEVICE;
  check(isSimulated ? tilegemmOpenSimulator(&device) : status);

  TileGemmProgram *program;
  const char *options[] = {"tf32=true", NULL};
  check(tilegemmCompile(source, strlen(source), device, options, &program));
  const char *ptx;
  check(tilegemmGetText(program, "ptx", &ptx));
  printf("%s %zu bytes of PTX\n",
         tilegemmWasCached(program) ? "loaded" : "compiled", strlen(ptx));

  int64_t shapes[3][2] = {{M, K}, {K, N}, {M, N}};
  DLTensor arguments[3] = {upload(device, a, shapes[0]),
                           upload(device, b, shapes[1]),
                           upload(device, c, shapes[2])};
  TileGemmEntry entry = tilegemmGetEntry(program);
  size_t workspaceBytes;
  void *workspace;
  check(tilegemmQuery(entry, device, arguments, 3, NULL, 0, &workspaceBytes));
  check(tilegemmAllocate(device, workspaceBytes, &workspace));
  check(tilegemmRun(entry, device, /*stream=*/NULL, arguments, 3, NULL, 0,
                    workspace, workspaceBytes));
  check(tilegemmSynchronize(device, /*stream=*/NULL));
  check(tilegemmCopy(device, c, arguments[2].data, sizeof c));

  int wrong = 0;
  for (int m = 0; m < M; ++m) {
    for (int n = 0; n < N; ++n) {
      float sum = 0;
      for (int k = 0; k < K; ++k)
        sum += a[m][k] * b[k][n];
      wrong += c[m][n] != sum;
    }
  }
  printf("%d of %d elements are wrong on %s\n", wrong, M * N,
         isSimulated ? "the simulator" : tilegemmGetDeviceInfo(device)->name);

  tilegemmFree(device, workspace);
  for (int i = 0; i < 3; ++i)
    tilegemmFree(device, arguments[i].data);
  tilegemmDestroyProgram(program);
  tilegemmCloseDevice(device);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
