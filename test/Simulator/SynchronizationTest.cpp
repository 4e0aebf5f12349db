//===- SynchronizationTest.cpp - Barriers, races and hangs ----------------===//
//
// Each test runs a correct kernel, and then breaks it.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "Simulator/Machine/Fault.h"

using namespace tilegemm::sim;
using SynchronizationTest = KernelTest;

TEST_F(SynchronizationTest, ExchangeBetweenWarps) {
  threads = 64;
  std::string body = R"(
    %other = llvm.xor %tid, %c32 : i32
    %mine = llvm.getelementptr %s0[%tid] : (!s, i32) -> !s, i32
    %theirs = llvm.getelementptr %s0[%other] : (!s, i32) -> !s, i32
    llvm.store %tid, %mine : i32, !s
    nvvm.barrier id = %c1 number_of_threads = %c64
    %x = llvm.load %theirs : !s -> i32
    nvvm.barrier0
    llvm.store %x, %mine : i32, !s)";
  expectClean(body);
  expectFault(
      replace(body, "nvvm.barrier id = %c1 number_of_threads = %c64", ""),
      "data race");
  expectFault(replace(body, "nvvm.barrier0", ""), "without waiting for llvm.");
  expectFault(replace(body, "%c32", "%c64"),
              "read of never-written shared memory");
  expectFault(replace(body, "%c64", "%c96"),
              "deadlock: threads 0-63 of block 0 wait in nvvm.barrier at "
              "test:6:5 for barrier 1, which has 64 of 96 threads");
}

TEST_F(SynchronizationTest, TensorLoadFeedsWgmma) {
  threads = 128;
  mapMatrix(in, 64, 64, 64, 64, 128);
  std::string load = "nvvm.cp.async.bulk.tensor.shared.cluster.global %box, "
                     "%map, %s8192, box[%c0, %c0] : !c, !llvm.ptr";
  std::string waitForLoad =
      "nvvm.mbarrier.try_wait.parity %s8192, %c0, %c1 : !s, i32, i32";
  std::string waitForProduct = "nvvm.wgmma.wait.group.sync.aligned 0";
  uint64_t descriptor =
      uint64_t(1) << 62 | uint64_t(64) << 32 | kSharedBase / 16;
  std::string body =
      "%box = llvm.addrspacecast %s0 : !s to !c" +
      onlyIf("%first", "nvvm.mbarrier.init %s8192, %c1 : !s, i32") +
      "nvvm.barrier0" +
      onlyIf("%first",
             "nvvm.mbarrier.arrive.expect_tx %s8192, %c8192 : !s, i32 " +
                 load) +
      waitForLoad +
      format(R"(
      %zero = llvm.mlir.zero : {0}
      nvvm.wgmma.fence.aligned
      %sums = nvvm.wgmma.mma_async %l{1}, %l{1}, %zero, #nvvm.shape<m = 64, n = 8, k = 16>,
          D[<f32>, <one>], A[<f16>, <one>, <row>], B[<f16>, <one>, <col>] : {0} -> {0}
      nvvm.wgmma.commit.group.sync.aligned
      llvm.br ^after(%sums : {0})
    ^after(%d: {0}): )",
             getStruct("f32", 4), descriptor) +
      waitForProduct + storeFields("f32", 4);
  expectClean(body);
  expectFault(replace(body, waitForLoad, ""), "read before the copy landed");
  expectFault(replace(body, waitForProduct, ""),
              "accumulator touched before its wait");
  expectFault(
      replace(body, waitForProduct, onlyIf("%first", load) + waitForProduct),
      "slot overwritten while in use");
  expectFault(replace(body, "nvvm.wgmma.fence.aligned", ""),
              "missing wgmma fence");
  expectFault(replace(body, "nvvm.barrier0", ""), "uninitialized mbarrier");
  expectFault(replace(body, "%c8192", "%c4096"), "wrong byte count");
  expectFault(replace(body, "%c8192", "%c8208"), "wrong byte count");
  expectFault(replace(body, "init %s8192, %c1", "init %s8192, %c2"),
              "lacks 1 of 2 arrivals");
  expectFault(replace(body, std::to_string(descriptor),
                      std::to_string(descriptor + (uint64_t(1) << 62))),
              "wrong swizzle");
}

TEST_F(SynchronizationTest, DistributedSharedMemory) {
  threads = 1;
  clusterSize = 2;
  std::string last = "nvvm.cluster.arrive.relaxed nvvm.cluster.wait";
  std::string body = R"(
    llvm.store %block, %s0 : i32, !s
    nvvm.cluster.arrive
    nvvm.cluster.wait
    %peer = llvm.xor %block, %c1 : i32
    %from = nvvm.mapa %s0, %peer : !s -> !c
    %x = llvm.load %from : !c -> i32
    %to = llvm.getelementptr %out[%block] : (!g, i32) -> !g, i32
    llvm.store %x, %to : i32, !g )" +
                     last;
  expectClean(body);
  EXPECT_EQ(out.get<int>(0), 1);
  EXPECT_EQ(out.get<int>(1), 0);
  expectFault(replace(body, last, ""), "block exited too early");
  expectFault(replace(body, "arrive\n", "arrive.relaxed\n"), "data race");
  expectFault(replace(body, "%c1", "%c2"), "out of bounds");
}

TEST_F(SynchronizationTest, BlocksCanWaitOnlyForResidentBlocks) {
  threads = 1;
  clusters = 4;
  options.stepLimit = 10000;
  std::string body = R"(
      %old = llvm.atomicrmw add %out, %c1 acq_rel : !g, i32
      llvm.br ^spin
    ^spin:
      %count = llvm.load %out atomic acquire {alignment = 4} : !g -> i32
      %done = llvm.icmp "eq" %count, %c4 : i32
      llvm.cond_br %done, ^exit, ^spin
    ^exit:)";
  EXPECT_EQ(run(body), "");
  out.set(0, 0);
  options.multiprocessors = 3;
  EXPECT_NE(run(body).find("endless loop"), std::string::npos);
}

TEST_F(SynchronizationTest, RegistersMustFitTheBlock) {
  threads = 384;
  std::string body = R"(%producer = llvm.icmp "ult" %tid, %c128 : i32
    %consumer = llvm.icmp "uge" %tid, %c128 : i32)" +
                     onlyIf("%producer", "nvvm.setmaxregister decrease 40") +
                     onlyIf("%consumer", "nvvm.setmaxregister increase 232");
  expectClean(body);
  expectFault(replace(body, "232", "240"), "too many registers");
}

TEST_F(SynchronizationTest, EachThreadWaitsForTheEarlierKernel) {
  std::string wait = "nvvm.griddepcontrol wait\n";
  std::string load = "%x = llvm.load %in : !g -> i32\n";
  std::string store = "llvm.store %c1, %out : i32, !g\n";
  expectClean(load + store);
  dependent = true;
  expectClean(wait + load + store);
  expectFault(load + wait, "missing grid wait");
  expectFault("nvvm.griddepcontrol launch_dependents\n" + store,
              "missing grid wait");
  expectFault(onlyIf("%first", wait) + load, "missing grid wait");
}

TEST_F(SynchronizationTest, RefusesWhatItCannotRun) {
  EXPECT_EQ(run("\n%x = nvvm.read.ptx.sreg.clock : i32"),
            "test:2:6: cannot simulate 'nvvm.read.ptx.sreg.clock'");
  expectFault(R"(llvm.inline_asm "exit;", "" : () -> ())",
              "cannot simulate inline assembly");
  expectFault("%x = llvm.udiv %c1, %tid : i32", "division by zero");
  expectFault(onlyIf("%first", "%x = nvvm.elect.sync -> i1") + "nvvm.barrier0",
              "the rest of the warp");
}
