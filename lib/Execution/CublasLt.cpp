//===- CublasLt.cpp - cuBLASLt as the peer in a race ----------------------===//
//
// cuBLASLt computes D = op(A) op(B) + beta C on column-major matrices. A
// row-major result is the transpose of such a D, so our B becomes its A.
//
//===----------------------------------------------------------------------===//

#include "Execution/CublasLt.h"

#include "Execution/CublasLtApi.h"
#include "Execution/Errors.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <dlfcn.h>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static constexpr size_t kWorkspaceBytes = 32 << 20;
/// More alignment than this helps no algorithm.
static constexpr uint64_t kMaxAlignment = 256;

static void *openLibrary() {
  SmallVector<std::string> folders = {""};
  if (const char *home = std::getenv("CUDA_HOME"))
    folders.append(
        {home + std::string("/lib64/"), home + std::string("/lib/")});
  folders.push_back("/usr/local/cuda/lib64/");
  for (const char *name : {"libcublasLt.so.13", "libcublasLt.so.12"})
    for (const std::string &folder : folders)
      if (void *library =
              dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL))
        return library;
  return nullptr;
}

static Expected<cublas::Api> loadApi() {
  void *library = openLibrary();
  if (!library)
    return makeError("neither libcublasLt.so.13 nor .12 was found");
  cublas::Api api;
#define TILEGEMM_RESOLVE(name)                                                 \
  api.name =                                                                   \
      reinterpret_cast<decltype(api.name)>(dlsym(library, "cublasLt" #name));  \
  if (!api.name)                                                               \
  return makeError("the library lacks {0}", "cublasLt" #name)
  TILEGEMM_RESOLVE(Create);
  TILEGEMM_RESOLVE(Destroy);
  TILEGEMM_RESOLVE(GetStatusString);
  TILEGEMM_RESOLVE(MatmulDescCreate);
  TILEGEMM_RESOLVE(MatmulDescDestroy);
  TILEGEMM_RESOLVE(MatmulDescSetAttribute);
  TILEGEMM_RESOLVE(MatrixLayoutCreate);
  TILEGEMM_RESOLVE(MatrixLayoutDestroy);
  TILEGEMM_RESOLVE(MatrixLayoutSetAttribute);
  TILEGEMM_RESOLVE(MatmulPreferenceCreate);
  TILEGEMM_RESOLVE(MatmulPreferenceDestroy);
  TILEGEMM_RESOLVE(MatmulPreferenceSetAttribute);
  TILEGEMM_RESOLVE(MatmulAlgoGetHeuristic);
  TILEGEMM_RESOLVE(Matmul);
#undef TILEGEMM_RESOLVE
  return api;
}

static cublas::DataType getDataType(ElementType type) {
  using enum cublas::DataType;
  constexpr cublas::DataType types[] = {F16,  BF16, F32, F64, E4M3,
                                        E5M2, I8,   I16, I32, I64};
  return types[type - TILEGEMM_F16];
}

namespace {

/// One of cuBLASLt's four matrices.
struct Matrix {
  const DeviceTensor *tensor = nullptr;
  MatrixView view;
  bool isTransposed = false;
  cublas::Layout layout = nullptr;
  uint32_t alignment = 0;

  ElementType getType() const { return tensor->getPlacement().type; }
  std::byte *data(int64_t copy) const {
    return tensor->data(copy) + view.offset * getBytes(getType());
  }
};

class Peer {
public:
  Peer(TileGemmDevice *device, const cublas::Api &api)
      : device(device), api(api) {}
  Peer(const Peer &) = delete;
  ~Peer();

  Error prepare(const MatmulForm &form, PerLoop sizes, const Operands &operands,
                bool tf32);
  Error launch(void *stream, int64_t copy);

private:
  /// Keeps the first failure, so that a run of calls needs one test.
  void note(cublas::Status result) { status = status ? status : result; }
  Error takeFailure();

  Error describe(Matrix &matrix, PerLoop sizes, Loop rows, Loop columns);
  void describeOperation(bool tf32, bool hasAddend);
  Error chooseAlgorithm();

  TileGemmDevice *device;
  cublas::Api api;
  cublas::Status status = 0;
  cublas::Handle handle = nullptr;
  cublas::Operation operation = nullptr;
  cublas::Preference preference = nullptr;
  cublas::HeuristicResult choice = {};
  void *workspace = nullptr;
  Matrix a, b, c, d;
  alignas(double) std::byte alpha[sizeof(double)], beta[sizeof(double)];
};

} // namespace

Peer::~Peer() {
  for (const Matrix *matrix : {&a, &b, &c, &d})
    if (matrix->layout)
      api.MatrixLayoutDestroy(matrix->layout);
  if (preference)
    api.MatmulPreferenceDestroy(preference);
  if (operation)
    api.MatmulDescDestroy(operation);
  if (handle)
    api.Destroy(handle);
  tilegemmFree(device, workspace);
}

Error Peer::takeFailure() {
  if (status == 0)
    return Error::success();
  return makeError("it declines the problem: {0}",
                   api.GetStatusString(std::exchange(status, 0)));
}

/// Whether `matrix` is column-major with these loops as its rows and columns.
static bool isColumnMajor(const Matrix &matrix, PerLoop sizes, Loop rows,
                          Loop columns) {
  return (matrix.view.strides[rows] == 1 || sizes[rows] == 1) &&
         (matrix.view.strides[columns] >= sizes[rows] || sizes[columns] == 1);
}

Error Peer::describe(Matrix &matrix, PerLoop sizes, Loop rows, Loop columns) {
  // With a size of 1 both readings hold; the one with a stride of 1 is honest.
  matrix.isTransposed = isColumnMajor(matrix, sizes, columns, rows) &&
                        (!isColumnMajor(matrix, sizes, rows, columns) ||
                         matrix.view.strides[rows] != 1);
  if (matrix.isTransposed)
    std::swap(rows, columns);
  if (!isColumnMajor(matrix, sizes, rows, columns))
    return makeError("it takes only row-major and column-major matrices");

  int64_t leading = std::max(matrix.view.strides[columns], sizes[rows]);
  note(api.MatrixLayoutCreate(&matrix.layout, getDataType(matrix.getType()),
                              sizes[rows], sizes[columns], leading));
  auto batches = int32_t(sizes[LoopBatch]);
  int64_t batchStride = batches > 1 ? matrix.view.strides[LoopBatch] : 0;
  if (batches > 1 && !status) {
    using enum cublas::LayoutAttribute;
    note(api.MatrixLayoutSetAttribute(matrix.layout, BatchCount, &batches,
                                      sizeof batches));
    note(api.MatrixLayoutSetAttribute(matrix.layout, BatchStride, &batchStride,
                                      sizeof batchStride));
  }
  matrix.alignment =
      MinAlign(reinterpret_cast<uintptr_t>(matrix.data(0)) | kMaxAlignment,
               (leading | batchStride) * getBytes(matrix.getType()));
  return takeFailure();
}

void Peer::describeOperation(bool tf32, bool hasAddend) {
  auto compute = cublas::ComputeType::F32;
  ElementType scale = TILEGEMM_F32;
  if (isInteger(a.getType())) {
    compute = cublas::ComputeType::I32;
    scale = TILEGEMM_I32;
  } else if (a.getType() == TILEGEMM_F64) {
    compute = cublas::ComputeType::F64;
    scale = TILEGEMM_F64;
  } else if (a.getType() == TILEGEMM_F32 && tf32) {
    compute = cublas::ComputeType::TF32;
  }
  double scales[] = {1, double(hasAddend)};
  encode(scale, &scales[0], alpha, 1);
  encode(scale, &scales[1], beta, 1);

  note(api.MatmulDescCreate(&operation, compute, getDataType(scale)));
  auto set = [&](cublas::OperationAttribute attribute, int32_t value) {
    if (!status)
      note(api.MatmulDescSetAttribute(operation, attribute, &value,
                                      sizeof value));
  };
  set(cublas::OperationAttribute::TransposeA, a.isTransposed);
  set(cublas::OperationAttribute::TransposeB, b.isTransposed);
}

Error Peer::chooseAlgorithm() {
  note(api.MatmulPreferenceCreate(&preference));
  using enum cublas::PreferenceAttribute;
  auto prefer = [&](cublas::PreferenceAttribute attribute, auto value) {
    if (!status)
      note(api.MatmulPreferenceSetAttribute(preference, attribute, &value,
                                            sizeof value));
  };
  prefer(WorkspaceBytes, uint64_t(kWorkspaceBytes));
  prefer(AlignmentA, a.alignment);
  prefer(AlignmentB, b.alignment);
  prefer(AlignmentC, c.alignment);
  prefer(AlignmentD, d.alignment);
  if (getBytes(d.getType()) < 4)
    prefer(ReductionSchemes, cublas::kReduceInComputeType);

  int found = 0;
  if (!status)
    note(api.MatmulAlgoGetHeuristic(handle, operation, a.layout, b.layout,
                                    c.layout, d.layout, preference, 1, &choice,
                                    &found));
  if (!status && found == 0)
    return makeError("it has no algorithm for the problem");
  return takeFailure();
}

Error Peer::prepare(const MatmulForm &form, PerLoop sizes,
                    const Operands &operands, bool tf32) {
  auto locate = [&](const MatmulOperand &operand) {
    const DeviceTensor &tensor = operands[operand.tensor];
    return Matrix{&tensor, operand.locate(tensor.getPlacement().strides)};
  };
  d = locate(form.result);
  c = form.addend ? locate(*form.addend) : d;
  bool isRowMajor = d.view.strides[LoopN] == 1;
  Loop rows = isRowMajor ? LoopN : LoopM, columns = isRowMajor ? LoopM : LoopN;
  a = locate(isRowMajor ? form.b : form.a);
  b = locate(isRowMajor ? form.a : form.b);

  for (auto [matrix, down, across] :
       {std::tuple(&a, rows, LoopK), std::tuple(&b, LoopK, columns),
        std::tuple(&c, rows, columns), std::tuple(&d, rows, columns)})
    if (Error error = describe(*matrix, sizes, down, across))
      return error;
  if (c.isTransposed || d.isTransposed)
    return makeError("it needs the addend and the result in one order");

  note(api.Create(&handle));
  describeOperation(tf32, form.addend.has_value());
  if (Error error = chooseAlgorithm())
    return error;
  if (Error error =
          toError(tilegemmAllocate(device, kWorkspaceBytes, &workspace)))
    return error;
  // The first call loads the kernel, and may still be refused.
  if (Error error = launch(nullptr, 0))
    return error;
  return toError(tilegemmSynchronize(device, nullptr));
}

Error Peer::launch(void *stream, int64_t copy) {
  note(api.Matmul(handle, operation, alpha, a.data(copy), a.layout,
                  b.data(copy), b.layout, beta, c.data(copy), c.layout,
                  d.data(copy), d.layout, &choice.algorithm, workspace,
                  kWorkspaceBytes, stream));
  return takeFailure();
}

Expected<Contestant> exec::createCublasPeer(TileGemmDevice *device,
                                            const MatmulForm &form,
                                            const CallPlan &plan,
                                            const Operands &operands,
                                            bool tf32) {
  PerLoop sizes = form.getSizes(plan.tensors);
  ElementType result = plan.tensors[form.result.tensor].type;
  if (is_contained(sizes, 0) || sizes[LoopBatch] > INT32_MAX)
    return makeError("it takes no problem of these sizes");
  if (form.isUnsigned)
    return makeError("it has no unsigned products");
  if (isInteger(result) && result != TILEGEMM_I32)
    return makeError("it has no integer result that wraps, but i32");
  if (!form.addend && form.fill != 0)
    return makeError("it cannot start its sums from a constant");

  Expected<cublas::Api> api = loadApi();
  if (!api)
    return api.takeError();
  auto peer = std::make_shared<Peer>(device, *api);
  if (Error error = peer->prepare(form, sizes, operands, tf32))
    return error;
  return
      [peer](void *stream, int64_t copy) { return peer->launch(stream, copy); };
}
