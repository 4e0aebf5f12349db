//===- DataMovementTest.cpp - Loads, stores, copies and shuffles ----------===//
//
// Checks where each instruction puts its data, and what it may touch.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using namespace tilegemm::sim;
using DataMovementTest = KernelTest;

TEST_F(DataMovementTest, Shuffles) {
  // In segments of 8 lanes.
  ASSERT_EQ(run(R"(
    %up = nvvm.shfl.sync up %all, %tid, %c2, %c6144 : i32 -> i32
    %down = nvvm.shfl.sync down %all, %tid, %c2, %c6175 : i32 -> i32
    %bfly = nvvm.shfl.sync bfly %all, %tid, %c5, %c6175 : i32 -> i32
    %idx = nvvm.shfl.sync idx %all, %tid, %c3, %c6175 : i32 -> i32
    %e0 = llvm.mlir.poison : !llvm.struct<(i32, i32, i32, i32)>
    %e1 = llvm.insertvalue %up, %e0[0] : !llvm.struct<(i32, i32, i32, i32)>
    %e2 = llvm.insertvalue %down, %e1[1] : !llvm.struct<(i32, i32, i32, i32)>
    %e3 = llvm.insertvalue %bfly, %e2[2] : !llvm.struct<(i32, i32, i32, i32)>
    %d = llvm.insertvalue %idx, %e3[3] : !llvm.struct<(i32, i32, i32, i32)>)" +
                storeFields("i32", 4)),
            "");
  for (int lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(out.get<int>(4 * lane), lane % 8 < 2 ? lane : lane - 2);
    EXPECT_EQ(out.get<int>(4 * lane + 1), lane % 8 > 5 ? lane : lane + 2);
    EXPECT_EQ(out.get<int>(4 * lane + 2), lane ^ 5);
    EXPECT_EQ(out.get<int>(4 * lane + 3), lane / 8 * 8 + 3);
  }
}

TEST_F(DataMovementTest, MatrixIsTransposedOnTheWayInOrOut) {
  for (uint16_t i = 0; i < 64; ++i)
    in.set(i, i);
  std::string body = replace(R"(
    %from = llvm.getelementptr %in[%tid] : (!g, i32) -> !g, i32
    %to = llvm.getelementptr %out[%tid] : (!g, i32) -> !g, i32
    %row = llvm.getelementptr %s0[%tid] : (!s, i32) -> !s, vector<4xi32>
    %x = llvm.load %from : !g -> i32
    nvvm.stmatrix %row, %x {layout = #nvvm.mma_layout<STORE>, SHAPE} : !s, i32
    %y = nvvm.ldmatrix %row {num = 1 : i32, layout = #nvvm.mma_layout<LOAD>, SHAPE} : (!s) -> i32
    llvm.store %y, %to : i32, !g)",
                             "SHAPE",
                             "shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, "
                             "eltType = #nvvm.ld_st_matrix_elt_type<b16>");
  for (auto [store, load] :
       {std::pair("row", "col"), std::pair("col", "row")}) {
    ASSERT_EQ(run(replace(replace(body, "STORE", store), "LOAD", load)), "");
    for (int i = 0; i < 64; ++i)
      EXPECT_EQ(out.get<uint16_t>(i), i % 8 * 8 + i / 8);
  }
}

TEST_F(DataMovementTest, CopyAsyncFillsWithZeros) {
  threads = 1;
  inView.sizes[0] = 3;
  in.set<uint64_t>(0, 0x0807060504030201);
  std::string body = R"(
    nvvm.cp.async.shared.global %s0, %in, 8, cache = ca, %c3 : !s, !g, i32
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    %x = llvm.load %s0 : !s -> i64
    llvm.store %x, %out : i64, !g)";
  expectClean(body);
  EXPECT_EQ(out.get<uint64_t>(0), 0x030201u);
  expectFault(replace(body, "%c3", "%c4"), "out of bounds");
  expectFault(replace(body, "group 0", "group 1"),
              "read before the copy landed");
}

TEST_F(DataMovementTest, TensorLoadSwizzlesAndFillsWithZeros) {
  threads = 256;
  for (int i = 0; i < 6 * 24; ++i)
    in.set<uint16_t>(i, i + 1);
  mapMatrix(in, 6, 21, 8, 32, 64);
  expectClean(onlyIf("%first", R"(
    nvvm.mbarrier.init %s1024, %c1 : !s, i32
    nvvm.mbarrier.arrive.expect_tx %s1024, %c512 : !s, i32
    %box = llvm.addrspacecast %s0 : !s to !c
    nvvm.cp.async.bulk.tensor.shared.cluster.global %box, %map, %s1024, box[%c0, %all] : !c, !llvm.ptr)") +
              R"(
    nvvm.barrier0
    nvvm.mbarrier.try_wait.parity %s1024, %c0, %c1 : !s, i32, i32
    %from = llvm.getelementptr %s0[%tid] : (!s, i32) -> !s, i16
    %to = llvm.getelementptr %out[%tid] : (!g, i32) -> !g, i16
    %x = llvm.load %from : !s -> i16
    llvm.store %x, %to : i16, !g)");
  for (int i = 0; i < 256; ++i) {
    int row = i / 32 - 1, column = i % 32 ^ i / 64 * 8;
    bool inside = row >= 0 && row < 6 && column < 21;
    EXPECT_EQ(out.get<uint16_t>(i), inside ? row * 24 + column + 1 : 0) << i;
  }
}

TEST_F(DataMovementTest, TensorStoreClipsToTheTensor) {
  mapMatrix(out, 3, 5, 4, 8, 16);
  std::string fence = "nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}";
  std::string wait = "nvvm.cp.async.bulk.wait_group 0 {read}";
  std::string body = R"(
    %to = llvm.getelementptr %s0[%tid] : (!s, i32) -> !s, i16
    %x = llvm.trunc %tid : i32 to i16
    llvm.store %x, %to : i16, !s )" +
                     fence + " nvvm.barrier0" + onlyIf("%first", R"(
    nvvm.cp.async.bulk.tensor.global.shared.cta %map, %s0, box[%c0, %c0] : !llvm.ptr, !s
    nvvm.cp.async.bulk.commit.group )" + wait);
  expectClean(body);
  for (int i = 0; i < 32; ++i)
    EXPECT_EQ(out.get<uint16_t>(i), i < 24 && i % 8 < 5 ? i : 0);
  expectFault(replace(body, fence, ""), "missing proxy fence");
  expectFault(replace(body, wait, ""), "block exited too early");
  expectFault(body + "llvm.store %x, %to : i16, !s",
              "slot overwritten while in use");
}

TEST_F(DataMovementTest, TensorMapsFollowTheDriversRules) {
  auto expectRefusal = [&](const char *rule, auto change) {
    mapMatrix(in, 8, 64, 8, 64, 128);
    change();
    expectFault("", rule);
  };
  expectRefusal("not aligned to 16", [&] { map->data = in.bytes + 8; });
  expectRefusal("stride of 72 bytes", [&] { map->strideBytes[0] = 72; });
  expectRefusal("box size 257", [&] { map->box[1] = 257; });
  expectRefusal("wider than the swizzle", [&] { map->swizzleBytes = 64; });
  expectRefusal("size 0", [&] { map->sizes[1] = 0; });
}

TEST_F(DataMovementTest, PaddingBetweenRowsIsOutOfBounds) {
  threads = 1;
  inView = {in.bytes, TILEGEMM_F32, 2, {4, 3}, {8, 1}};
  std::string body = R"(%p = llvm.getelementptr %in[AT] : (!g) -> !g, i8
    %x = llvm.load %p : !g -> i64)";
  expectClean(replace(body, "AT", "96"));
  EXPECT_EQ(
      run(replace(body, "AT", "40")),
      "test:2:10: out of bounds: llvm.load touches 8 bytes at offset 40 of "
      "in, which spans 108 bytes with gaps (block 0, thread 0)");
  expectFault(replace(body, "AT", "4"), "misaligned");
  expectFault("llvm.store %c0, %s65536 : i32, !s", "out of bounds");
  expectFault("llvm.store %c0, %s2 : i32, !s", "misaligned");
}

TEST_F(DataMovementTest, CountsBankConflicts) {
  auto count = [&](const char *type, const char *strideBytes) {
    statistics = {};
    EXPECT_EQ(run(replace(replace(R"(
      %p = llvm.getelementptr %s0[%tid] : (!s, i32) -> !s, !llvm.array<STRIDE x i8>
      %x = llvm.mlir.zero : TYPE
      llvm.store %x, %p : TYPE, !s)",
                                  "TYPE", type),
                          "STRIDE", strideBytes)),
              "");
    EXPECT_EQ(statistics.sharedAccesses, 1);
    return statistics.bankConflicts;
  };
  EXPECT_EQ(count("i8", "1"), 0);
  EXPECT_EQ(count("i32", "8"), 1);
  EXPECT_EQ(count("i32", "128"), 31);
  EXPECT_EQ(count("vector<4xi32>", "144"), 0);
  EXPECT_EQ(count("vector<4xi32>", "128"), 28);
}

TEST_F(DataMovementTest, NarrowsToNearestEven) {
  threads = 1;
  in.set(0, 257.0f);
  in.set(1, 2051.0f);
  ASSERT_EQ(run(R"(
    %x = llvm.load %in : !g -> vector<2xf32>
    %b = llvm.fptrunc %x : vector<2xf32> to vector<2xbf16>
    %h = llvm.fptrunc %x : vector<2xf32> to vector<2xf16>
    %wideB = llvm.fpext %b : vector<2xbf16> to vector<2xf32>
    %wideH = llvm.fpext %h : vector<2xf16> to vector<2xf32>
    %both = llvm.shufflevector %wideB, %wideH [0, 1, 2, 3] : vector<2xf32>
    llvm.store %both, %out : vector<4xf32>, !g)"),
            "");
  EXPECT_EQ((out.get<std::array<float, 4>>(0)),
            (std::array<float, 4>{256, 2048, 257, 2052}));
}
