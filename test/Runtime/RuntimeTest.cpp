//===- RuntimeTest.cpp - Calls through the runtime ------------------------===//
//
// The entries are written by hand, as the compiler would generate them.
//
//===----------------------------------------------------------------------===//

#include "MockDevice.h"

#include <gtest/gtest.h>
#include <random>
#include <set>
#include <thread>
#include <utility>

using namespace tilegemm::test;

namespace {

constexpr int64_t kOpen = TILEGEMM_DYNAMIC;
const TileGemmKernel *secondKernel;

/// (memref<?x16xf16, strided<[?, 1]>>, memref<?x8xf16>) -> memref<?x8xf32>
void matmul(TileGemmCall *call) {
  tilegemmAbiBegin(call, TILEGEMM_ABI_VERSION, 2, 1);
  TileGemmView a = {nullptr, TILEGEMM_F16, 2, {kOpen, 16}, {kOpen, 1}};
  TileGemmView b = {nullptr, TILEGEMM_F16, 2, {kOpen, 8}, {8, 1}};
  tilegemmAbiBindArgument(call, 0, &a);
  tilegemmAbiBindArgument(call, 1, &b);
  tilegemmAbiRequireEqual(call, a.sizes[1], b.sizes[0], "K differs");
  TileGemmView c = {nullptr, TILEGEMM_F32, 2, {a.sizes[0], 8}, {8, 1}};
  tilegemmAbiBindResult(call, 0, &c);
  tilegemmAbiTakeWorkspace(call, 10);
  tilegemmAbiLaunch(call, &kMockKernel, a.sizes[0], nullptr);
  // Whatever fails from here on comes after a launch in program order.
  tilegemmAbiRequireDisjoint(call, &c, &a, false);
  tilegemmAbiTakeWorkspace(call, 100);
  alignas(TILEGEMM_TENSOR_MAP_ALIGNMENT) char map[TILEGEMM_TENSOR_MAP_BYTES];
  int32_t box[] = {64, 16};
  tilegemmAbiEncodeTensorMap(call, map, &a, box, 32, false);
  tilegemmAbiLaunch(call, secondKernel, a.sizes[0], nullptr);
}

class Runtime : public testing::Test {
protected:
  Runtime() { secondKernel = &kMockKernel; }

  TileGemmStatus run() {
    return tilegemmRun(matmul, mock.device, nullptr, arguments, 2, &c, 1,
                       workspace, workspaceBytes);
  }
  void expectRefusal(const std::string &message,
                     TileGemmStatus status = TILEGEMM_INVALID_ARGUMENT) {
    EXPECT_EQ(run(), status);
    EXPECT_EQ(tilegemmGetLastError(), message);
    EXPECT_EQ(mock.launches, 0);
  }

  MockDevice mock;
  alignas(256) char memory[4][1024];
  int64_t shapeA[2] = {4, 16}, stridesA[2] = {24, 1};
  int64_t shapeB[2] = {16, 8}, shapeC[2] = {4, 8};
  DLTensor arguments[2] = {
      {memory[0], {kDLCPU, 0}, 2, {kDLFloat, 16, 1}, shapeA, stridesA, 0},
      {memory[1], {kDLCPU, 0}, 2, {kDLFloat, 16, 1}, shapeB, nullptr, 0}};
  DLTensor &a = arguments[0], &b = arguments[1];
  DLTensor c = {memory[2], {kDLCPU, 0}, 2, {kDLFloat, 32, 1},
                shapeC,    nullptr,     0};
  void *workspace = memory[3];
  size_t workspaceBytes = 356;
};

TEST_F(Runtime, QueryTellsShapesAndWorkspaceWithoutData) {
  a.data = b.data = nullptr;
  TileGemmResultShape result;
  size_t bytes;
  ASSERT_EQ(
      tilegemmQuery(matmul, mock.device, arguments, 2, &result, 1, &bytes),
      TILEGEMM_SUCCESS);
  EXPECT_EQ(result.dtype.bits, 32);
  EXPECT_EQ(std::vector(result.shape, result.shape + result.ndim),
            (std::vector<int64_t>{4, 8}));
  EXPECT_EQ(bytes, 356u);
  EXPECT_EQ(mock.launches, 0);
}

TEST_F(Runtime, LaunchesOnceEachWithAllRegions) {
  std::vector<std::string> names;
  mock.onLaunch = [&](const TileGemmLaunch &launch) {
    names.clear();
    for (int i = 0; i < launch.numRegions; ++i)
      names.push_back(launch.regions[i].name);
  };
  ASSERT_EQ(run(), TILEGEMM_SUCCESS);
  EXPECT_EQ(mock.launches, 2);
  EXPECT_EQ(names, (std::vector<std::string>{"argument 0", "argument 1",
                                             "result 0", "the workspace"}));
}

TEST_F(Runtime, TensorMapListsInnermostFirst) {
  ASSERT_EQ(run(), TILEGEMM_SUCCESS);
  const TileGemmTensorMapRecipe &recipe = mock.recipes.back();
  EXPECT_EQ(recipe.sizes[0], 16u);
  EXPECT_EQ(recipe.sizes[1], 4u);
  EXPECT_EQ(recipe.strideBytes[0], 48u);
  EXPECT_EQ(recipe.box[1], 64u);
}

TEST_F(Runtime, StrideOfSizeOneIsFree) {
  shapeA[0] = shapeC[0] = 1;
  stridesA[0] = -3;
  ASSERT_EQ(run(), TILEGEMM_SUCCESS);
  EXPECT_EQ(mock.recipes.back().strideBytes[0], 32u);
}

TEST_F(Runtime, EmptyTensorsNeedNoData) {
  shapeA[0] = shapeC[0] = 0;
  a.data = c.data = nullptr;
  EXPECT_EQ(run(), TILEGEMM_SUCCESS);
  EXPECT_EQ(mock.launches, 0);
}

TEST_F(Runtime, RefusesRank) {
  b.ndim = 1;
  expectRefusal("argument 1 has rank 1, but must have rank 2");
}
TEST_F(Runtime, RefusesType) {
  a.dtype = {TILEGEMM_DL_FLOAT8_E5M2, 8, 1};
  expectRefusal("argument 0 has type f8E5M2, but must have type f16");
}
TEST_F(Runtime, RefusesSize) {
  shapeC[0] = 5;
  expectRefusal("result 0 has size 5 in dimension 0, but must have 4");
}
TEST_F(Runtime, RefusesSizesThatDisagree) {
  shapeB[0] = 15;
  expectRefusal("K differs (16 and 15)");
}
TEST_F(Runtime, RefusesStride) {
  stridesA[1] = 2;
  expectRefusal("argument 0 has stride 2 in dimension 1, but must have 1");
}
TEST_F(Runtime, RefusesNegativeStride) {
  stridesA[0] = -24;
  expectRefusal("argument 0 has the negative stride -24 in dimension 0");
}
TEST_F(Runtime, RefusesOverflowingStride) {
  stridesA[0] = INT64_MAX;
  expectRefusal("argument 0 spans more than 2^60 bytes");
}
TEST_F(Runtime, RefusesDevice) {
  b.device = {kDLCUDA, 1};
  expectRefusal("argument 1 is on CUDA device 1, but must be on CPU 0");
}
TEST_F(Runtime, RefusesNull) {
  c.data = nullptr;
  expectRefusal("result 0 has a null data pointer");
}
TEST_F(Runtime, RefusesMisalignedElements) {
  c.byte_offset = 2;
  expectRefusal("result 0 is not aligned to its 4-byte elements");
}
TEST_F(Runtime, RefusesWhatTmaCannotAccess) {
  a.byte_offset = 2;
  expectRefusal("TMA cannot access argument 0: its address must be a multiple "
                "of 16 bytes");
}
TEST_F(Runtime, RefusesShortWorkspace) {
  workspaceBytes = 5;
  expectRefusal("the workspace has 5 bytes, but the function needs 356");
}
TEST_F(Runtime, RefusesWorkspaceInATensor) {
  workspace = b.data;
  expectRefusal("the workspace overlaps argument 1");
}
TEST_F(Runtime, RefusesOverlap) {
  c.data = a.data;
  expectRefusal("result 0 is written, but overlaps argument 0");
}
TEST_F(Runtime, RefusesKernelForAnotherGpu) {
  TileGemmKernel foreign = kMockKernel;
  foreign.target = "sm_1";
  secondKernel = &foreign;
  expectRefusal("another GPU", TILEGEMM_INCOMPATIBLE);
}

TEST_F(Runtime, RefusesCountsAndVersions) {
  EXPECT_EQ(tilegemmRun(matmul, mock.device, nullptr, arguments, 1, &c, 1,
                        nullptr, 0),
            TILEGEMM_INVALID_ARGUMENT);
  EXPECT_STREQ(tilegemmGetLastError(),
               "the function takes 2 arguments, but got 1");
  auto future = [](TileGemmCall *call) {
    tilegemmAbiBegin(call, TILEGEMM_ABI_VERSION + 1, 0, 0);
  };
  EXPECT_EQ(tilegemmQuery(future, mock.device, nullptr, 0, nullptr, 0, nullptr),
            TILEGEMM_INCOMPATIBLE);
}

TEST_F(Runtime, LastErrorBelongsToItsThread) {
  b.ndim = 1;
  ASSERT_NE(run(), TILEGEMM_SUCCESS);
  std::thread([] { EXPECT_STREQ(tilegemmGetLastError(), ""); }).join();
}

TEST(CudaDevice, AMissingGpuIsOneLine) {
  TileGemmDevice *device;
  EXPECT_EQ(tilegemmOpenCudaDevice(1000, &device), TILEGEMM_NO_DEVICE);
  std::string message = tilegemmGetLastError();
  EXPECT_TRUE(message.starts_with("no ")) << message;
  EXPECT_EQ(message.find('\n'), std::string::npos);
}

/// Runs `body` as an entry that has neither results nor a workspace.
TileGemmStatus runBody(const MockDevice &mock,
                       const std::function<void(TileGemmCall *)> &body,
                       const std::vector<DLTensor> &arguments = {}) {
  thread_local const std::function<void(TileGemmCall *)> *current;
  current = &body;
  return tilegemmRun([](TileGemmCall *call) { (*current)(call); }, mock.device,
                     nullptr, arguments.data(),
                     static_cast<int32_t>(arguments.size()), nullptr, 0,
                     nullptr, 0);
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

constexpr TileGemmConstant kWeights = {{1, 2}, "w", "abcdef", 6, 6};

std::string readConstant(const MockDevice &mock,
                         const TileGemmConstant &constant) {
  void *copy = nullptr;
  if (runBody(mock, [&](TileGemmCall *call) {
        copy = tilegemmAbiGetConstant(call, &constant);
      }))
    return tilegemmGetLastError();
  return {static_cast<char *>(copy), static_cast<size_t>(constant.bytes)};
}

TEST(Constants, AreUploadedOnceForEachDeviceAndFreedWithIt) {
  for (int device = 0; device < 2; ++device) {
    MockDevice mock;
    {
      std::vector<std::jthread> threads(8);
      for (std::jthread &thread : threads)
        thread = std::jthread(
            [&] { EXPECT_EQ(readConstant(mock, kWeights), "abcdef"); });
    }
    EXPECT_EQ(mock.allocations, 1);
    EXPECT_EQ(mock.copiedBytes, 6u);
    tilegemmCloseDevice(std::exchange(mock.device, nullptr));
    EXPECT_EQ(mock.allocations, 0);
  }
}

TEST(Constants, AreKnownByHashAndSize) {
  MockDevice mock;
  EXPECT_EQ(readConstant(mock, {{1, 2}, "short", "ab", 2, 2}), "ab");
  EXPECT_EQ(readConstant(mock, {{1, 2}, "splat", "ab", 2, 10}), "ababababab");
  EXPECT_EQ(readConstant(mock, {{1, 3}, "other", "cd", 2, 2}), "cd");
  EXPECT_EQ(readConstant(mock, {{1, 2}, "renamed", "ab", 2, 2}), "ab");
  EXPECT_EQ(mock.allocations, 3);
}

TEST(Constants, AFailedUploadIsTriedAgain) {
  MockDevice mock;
  mock.isFull = true;
  EXPECT_EQ(readConstant(mock, kWeights),
            "cannot upload constant 'w': out of memory");
  mock.isFull = false;
  EXPECT_EQ(readConstant(mock, kWeights), "abcdef");
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

TEST(Scalars, MustBeOneElementOfTheirTypeOnTheHost) {
  MockDevice mock;
  int16_t values[] = {1, -2};
  const DLTensor good = {values,  {kDLCPU, 0}, 0, {kDLInt, 16, 1},
                         nullptr, nullptr,     2};
  auto read = [&](auto change) -> std::string {
    DLTensor scalar = good;
    change(scalar);
    int64_t bits = 0;
    auto body = [&](TileGemmCall *call) {
      bits = tilegemmAbiReadScalar(call, 0, TILEGEMM_I16);
    };
    return runBody(mock, body, {scalar}) ? tilegemmGetLastError()
                                         : std::to_string(bits);
  };
  EXPECT_EQ(read([](DLTensor &) {}), "65534");
  EXPECT_EQ(read([](DLTensor &t) { t.dtype.bits = 64; }),
            "argument 0 has type i64, but must have type i16");
  EXPECT_EQ(read([](DLTensor &t) { t.ndim = 1; }),
            "argument 0 has rank 1, but must be a scalar, of rank 0");
  EXPECT_EQ(read([](DLTensor &t) { t.device = {kDLCUDA, 0}; }),
            "argument 0 is on CUDA device 0, but a scalar must be on the CPU");
  EXPECT_EQ(read([](DLTensor &t) { t.data = nullptr; }),
            "argument 0 has a null data pointer");
  EXPECT_NE(runBody(mock,
                    [](TileGemmCall *call) { tilegemmAbiReadFlag(call, 0); },
                    {good}),
            TILEGEMM_SUCCESS);
  EXPECT_STREQ(tilegemmGetLastError(),
               "argument 0 has type i16, but must have type bool or i8");
}

//===----------------------------------------------------------------------===//
// The workspace
//===----------------------------------------------------------------------===//

TEST(Workspace, LoansThatAreOutNeverShareAByte) {
  auto entry = [](TileGemmCall *call) {
    std::mt19937 engine(1);
    constexpr int kLoans = 8;
    TileGemmLoan loans[kLoans];
    // The start and end of each loan, and then of what is taken for good.
    std::vector<std::pair<uintptr_t, uintptr_t>> held(kLoans);
    for (int step = 1; step < 5000; ++step) {
      size_t index = engine() % kLoans;
      int64_t bytes = engine() % 2000;
      void *memory = nullptr;
      if (step % 1000 == 0) {
        memory = tilegemmAbiTakeWorkspace(call, bytes);
        index = held.size();
        held.emplace_back();
      } else if (engine() % 3 == 0) {
        tilegemmAbiReturnWorkspace(call, &loans[index]);
        bytes = 0;
      } else {
        memory = tilegemmAbiBorrowWorkspace(call, &loans[index], bytes);
      }
      auto start = reinterpret_cast<uintptr_t>(memory);
      ASSERT_EQ(start % TILEGEMM_WORKSPACE_ALIGNMENT, 0u);
      held[index] = {};
      for (auto [otherStart, otherEnd] : held)
        ASSERT_TRUE(start + bytes <= otherStart || otherEnd <= start) << step;
      held[index] = {start, start + bytes};
    }
  };
  MockDevice mock;
  size_t bytes = 0;
  ASSERT_EQ(tilegemmQuery(entry, mock.device, nullptr, 0, nullptr, 0, &bytes),
            TILEGEMM_SUCCESS);
  EXPECT_LT(bytes, 150000u) << "5 MB would be no reuse";
}

//===----------------------------------------------------------------------===//
// Overlap
//===----------------------------------------------------------------------===//

bool isAccepted(const TileGemmView &written, const TileGemmView &other,
                bool mayBeSame = false) {
  return runBody(MockDevice(), [&](TileGemmCall *call) {
           tilegemmAbiRequireDisjoint(call, &written, &other, mayBeSame);
         }) == TILEGEMM_SUCCESS;
}

TileGemmView getWindow(uintptr_t firstColumn, int64_t columns) {
  return {reinterpret_cast<void *>(4096 + 2 * firstColumn),
          TILEGEMM_F16,
          2,
          {1 << 24, columns},
          {1000, 1}};
}

TEST(Overlap, ColumnWindowsOfOneBuffer) {
  EXPECT_TRUE(isAccepted(getWindow(0, 400), getWindow(400, 600)));
  EXPECT_FALSE(isAccepted(getWindow(0, 401), getWindow(400, 600)));
  EXPECT_FALSE(isAccepted(getWindow(0, 400), getWindow(400, 601)));
}

TEST(Overlap, OnlyTheVerySameViewMayBeShared) {
  EXPECT_TRUE(isAccepted(getWindow(0, 400), getWindow(0, 400), true));
  EXPECT_FALSE(isAccepted(getWindow(0, 400), getWindow(0, 400), false));
  EXPECT_FALSE(isAccepted(getWindow(0, 400), getWindow(1, 400), true));
}

TEST(Overlap, DimensionsOfSizeOneDoNotMakeAnotherView) {
  void *data = reinterpret_cast<void *>(4096);
  TileGemmView vector = {data, TILEGEMM_F32, 1, {8}, {1}};
  TileGemmView row = {data, TILEGEMM_F32, 2, {1, 8}, {0, 1}};
  TileGemmView rows = {data, TILEGEMM_F32, 2, {4, 8}, {0, 1}};
  EXPECT_TRUE(isAccepted(vector, row, true));
  EXPECT_FALSE(isAccepted(vector, rows, true));
  EXPECT_FALSE(isAccepted(rows, rows, true));
}

TEST(Overlap, AgreesWithListingEveryByte) {
  std::mt19937 engine(1);
  auto draw = [&](std::multiset<uintptr_t> &bytes) {
    uintptr_t width = engine() % 2 ? 2 : 4, base = 4096 + engine() % 24 * width;
    TileGemmView view = {reinterpret_cast<void *>(base),
                         width == 2 ? TILEGEMM_F16 : TILEGEMM_F32,
                         3,
                         {},
                         {}};
    for (int d = 0; d < 3; ++d) {
      view.sizes[d] = 1 + engine() % 3;
      view.strides[d] = static_cast<int64_t>(engine() % 30) - 10;
    }
    for (int i = 0; i < view.sizes[0]; ++i)
      for (int j = 0; j < view.sizes[1]; ++j)
        for (int k = 0; k < view.sizes[2]; ++k)
          for (uintptr_t byte = 0; byte < width; ++byte)
            bytes.insert(base + byte +
                         width * (i * view.strides[0] + j * view.strides[1] +
                                  k * view.strides[2]));
    return view;
  };
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::multiset<uintptr_t> writtenBytes, otherBytes;
    TileGemmView written = draw(writtenBytes), other = draw(otherBytes);
    bool isDisjoint = true;
    for (uintptr_t byte : writtenBytes)
      isDisjoint &= writtenBytes.count(byte) == 1 && !otherBytes.contains(byte);
    ASSERT_EQ(isAccepted(written, other), isDisjoint) << "round " << round;
    accepted += isDisjoint;
  }
  EXPECT_GT(accepted, 1000);
  EXPECT_LT(accepted, 4000);
}

} // namespace
