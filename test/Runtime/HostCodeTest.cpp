//===- HostCodeTest.cpp - Compiled host code, executed --------------------===//
//
// Each test compiles a function, and calls it through the runtime: on the
// simulator, and on a GPU if there is one. Matrices are 16 x 16 f32, and most
// products are with the identity, so that results are easy to tell.
//
//===----------------------------------------------------------------------===//

#include "Execution/Jit.h"
#include "Pipeline/Compiler.h"
#include "Simulator/Simulator.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <deque>
#include <gtest/gtest.h>
#include <numeric>
#include <regex>

using namespace tilegemm;

namespace {

constexpr int64_t kSize = 16, kElements = kSize * kSize;
constexpr size_t kMatrixBytes = kElements * sizeof(float);
using Matrix = std::vector<float>;

Matrix count(float factor = 1, float addend = 0) {
  Matrix matrix(kElements);
  for (auto [index, element] : llvm::enumerate(matrix))
    element = static_cast<float>(index) * factor + addend;
  return matrix;
}

Matrix identity() {
  Matrix matrix(kElements);
  for (int64_t i = 0; i < kSize; ++i)
    matrix[i * (kSize + 1)] = 1;
  return matrix;
}

template <typename T>
std::string toHex(const std::vector<T> &elements) {
  return llvm::toHex(
      llvm::StringRef(reinterpret_cast<const char *>(elements.data()),
                      elements.size() * sizeof(T)));
}

/// Spells out `LAYER(%x, %w, %y, %addend)`, which is `%y = %x * %w + %addend`.
std::string expand(const std::string &text) {
  return "!m = memref<16x16xf32>\n" +
         std::regex_replace(
             text, std::regex(R"(LAYER\((.+?), (.+?), (.+?), (.+?)\))"),
             R"(tile.gemm $1, $2 outputs($3 : !m) : !m, !m {
                               ^bb0(%sum: f32):
                                 %new = arith.addf %sum, $4 : f32
                                 tile.yield %new : f32
                               })");
}

class HostCode : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    options.target = "sm_90a";
    if (GetParam() == std::string("simulator")) {
      options.format = KernelFormat::Simulator;
      device = sim::createDevice({}, nullptr);
      return;
    }
    if (tilegemmOpenCudaDevice(TILEGEMM_CURRENT_DEVICE, &device))
      GTEST_SKIP() << tilegemmGetLastError();
    const TileGemmDeviceInfo *info = tilegemmGetDeviceInfo(device);
    options.target = getTargetForGPU(info->major, info->minor);
    options.format = KernelFormat::PTX;
  }

  void TearDown() override {
    for (void *memory : allocations)
      tilegemmFree(device, memory);
    tilegemmCloseDevice(device);
  }

  /// The context is gone afterwards, so the entry must hold all that it needs.
  testing::AssertionResult compile(const std::string &text, size_t index = 0) {
    mlir::DialectRegistry registry;
    registerDialects(registry);
    mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
    auto module =
        mlir::parseSourceString<mlir::ModuleOp>(expand(text), &context);
    if (!module)
      return testing::AssertionFailure();
    auto functions = compileToHostCode(*module, options);
    if (mlir::failed(functions))
      return testing::AssertionFailure();
    if (llvm::Error error =
            exec::jitEntry(*module, functions->at(index).symbol).moveInto(code))
      return testing::AssertionFailure() << toString(std::move(error));
    return testing::AssertionSuccess();
  }

  void *allocate(size_t bytes) {
    EXPECT_EQ(tilegemmAllocate(device, bytes, &allocations.emplace_back()), 0);
    return allocations.back();
  }

  DLTensor tensor(const Matrix &elements = Matrix(kElements, NAN),
                  std::vector<int64_t> shape = {kSize, kSize}) {
    size_t bytes = elements.size() * sizeof(float);
    void *data = allocate(bytes);
    EXPECT_EQ(tilegemmCopy(device, data, elements.data(), bytes), 0);
    std::vector<int64_t> &kept = shapes.emplace_back(std::move(shape));
    return {data,
            tilegemmGetDeviceInfo(device)->location,
            static_cast<int>(kept.size()),
            {kDLFloat, 32, 1},
            kept.data(),
            nullptr,
            0};
  }

  template <typename T>
  DLTensor scalar(T value,
                  uint8_t code = std::is_integral_v<T> ? kDLInt : kDLFloat) {
    void *data = std::memcpy(&scalars.emplace_back(), &value, sizeof value);
    return {data,    {kDLCPU, 0}, 0, {code, 8 * sizeof value, 1},
            nullptr, nullptr,     0};
  }

  Matrix read(const DLTensor &from) {
    Matrix elements(std::accumulate(from.shape, from.shape + from.ndim,
                                    int64_t{1}, std::multiplies()));
    EXPECT_EQ(tilegemmCopy(device, elements.data(), from.data,
                           elements.size() * sizeof(float)),
              0);
    return elements;
  }

  /// Returns the error, if any.
  std::string run(const std::vector<DLTensor> &arguments,
                  const std::vector<DLTensor> &results = {}) {
    auto entry = reinterpret_cast<TileGemmEntry>(code.get());
    auto numArguments = static_cast<int32_t>(arguments.size());
    auto numResults = static_cast<int32_t>(results.size());
    std::vector<TileGemmResultShape> reported(numResults);
    if (tilegemmQuery(entry, device, arguments.data(), numArguments,
                      reported.data(), numResults, &workspaceBytes) ||
        tilegemmRun(entry, device, nullptr, arguments.data(), numArguments,
                    results.data(), numResults, allocate(workspaceBytes),
                    workspaceBytes) ||
        tilegemmSynchronize(device, nullptr))
      return tilegemmGetLastError();
    return "";
  }

  TileGemmDevice *device = nullptr;
  CompileOptions options;
  exec::JitFunction code;
  size_t workspaceBytes = 0;
  std::vector<void *> allocations;
  std::deque<std::vector<int64_t>> shapes;
  std::deque<int64_t> scalars;
};

INSTANTIATE_TEST_SUITE_P(On, HostCode, testing::Values("simulator", "gpu"),
                         [](const auto &info) { return info.param; });

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

TEST_P(HostCode, ConstantsOfEachForm) {
  // The resource is large enough for the JIT to keep it out of the code.
  Matrix stack(7 * kElements);
  llvm::append_range(stack, count());
  ASSERT_TRUE(compile(R"(
    memref.global "private" constant @stack : memref<8x16x16xf32> = dense_resource<blob>
    memref.global "private" constant @one : !m = dense<"0x)" +
                      toHex(identity()) + R"(">
    memref.global "private" constant @splat : memref<16x16xi8> = dense<-3>
    memref.global "private" constant @single : memref<bf16> = dense<0.5>
    !window = memref<16x16xf32, strided<[16, 1], offset: 1792>>
    !everywhere = memref<16x16xbf16, strided<[0, 0]>>
    func.func @f(%d: !m) {
      %stack = memref.get_global @stack : memref<8x16x16xf32>
      %a = memref.subview %stack[7, 0, 0] [1, 16, 16] [1, 1, 1] : memref<8x16x16xf32> to !window
      %one = memref.get_global @one : !m
      %splat = memref.get_global @splat : memref<16x16xi8>
      %single = memref.get_global @single : memref<bf16>
      %half = memref.reinterpret_cast %single to offset: [0], sizes: [16, 16], strides: [0, 0]
          : memref<bf16> to !everywhere
      tile.gemm %a, %one inputs(%splat, %half : memref<16x16xi8>, !everywhere)
          outputs(%d : !m) : !window, !m {
      ^bb0(%sum: f32, %i: i8, %h: bf16):
        %addend = arith.sitofp %i : i8 to f32
        %factor = arith.extf %h : bf16 to f32
        %scaled = arith.mulf %sum, %factor : f32
        %new = arith.addf %scaled, %addend : f32
        tile.yield %new : f32
      }
      return
    }
    {-# dialect_resources: {builtin: {blob: "0x04000000)" +
                      toHex(stack) + R"("}} #-})"));
  for (int call = 0; call < 2; ++call) {
    DLTensor d = tensor();
    ASSERT_EQ(run({d}), "");
    EXPECT_EQ(read(d), count(0.5, -3));
  }
}

//===----------------------------------------------------------------------===//
// Scalars and small ranks
//===----------------------------------------------------------------------===//

TEST_P(HostCode, KernelsCaptureScalarsOfEachType) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%x: !m, %one: !m, %y: !m, %f16: f16, %bf16: bf16, %f32: f32, %f64: f64,
                 %i1: i1, %i8: i8, %i16: i16, %i32: i32, %i64: i64, %index: index) {
      tile.gemm %x, %one outputs(%y : !m) : !m, !m {
      ^bb0(%sum: f32):
        %0 = arith.extf %f16 : f16 to f32
        %1 = arith.extf %bf16 : bf16 to f32
        %2 = arith.truncf %f64 : f64 to f32
        %3 = arith.sitofp %i8 : i8 to f32
        %4 = arith.sitofp %i16 : i16 to f32
        %5 = arith.sitofp %i32 : i32 to f32
        %wide = arith.index_cast %index : index to i64
        %difference = arith.subi %i64, %wide : i64
        %6 = arith.sitofp %difference : i64 to f32
        %7 = arith.select %i1, %f32, %sum : f32
        %s0 = arith.addf %sum, %0 : f32
        %s1 = arith.addf %s0, %1 : f32
        %s2 = arith.addf %s1, %2 : f32
        %s3 = arith.addf %s2, %3 : f32
        %s4 = arith.addf %s3, %4 : f32
        %s5 = arith.addf %s4, %5 : f32
        %s6 = arith.addf %s5, %6 : f32
        %s7 = arith.addf %s6, %7 : f32
        tile.yield %s7 : f32
      }
      return
    })"));
  constexpr uint16_t kHalfInF16 = 0x3800, kQuarterInBF16 = 0x3e80;
  constexpr int64_t kHuge = int64_t{1} << 40;
  DLTensor y = tensor();
  ASSERT_EQ(
      run({tensor(count()), tensor(identity()), y, scalar(kHalfInF16, kDLFloat),
           scalar(kQuarterInBF16, kDLBfloat), scalar(2.F), scalar(4.),
           scalar(true, TILEGEMM_DL_BOOL), scalar<int8_t>(-8),
           scalar<int16_t>(-300), scalar(70000), scalar(kHuge + 16),
           scalar(kHuge)}),
      "");
  EXPECT_EQ(read(y), count(1, 0.5 + 0.25 + 2 + 4 - 8 - 300 + 70000 + 16));
}

TEST_P(HostCode, ComputesWithScalars) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%x: !m, %one: !m, %y: !m, %b: bf16, %f64: f64, %n: i32, %d: i32) {
      %narrow = arith.truncf %f64 : f64 to bf16
      %product = arith.mulf %b, %narrow : bf16
      %half = arith.truncf %f64 : f64 to f16
      %unit = arith.divf %half, %half : f16
      %quotient = arith.floordivsi %n, %d : i32
      %0 = arith.extf %product : bf16 to f32
      %1 = arith.extf %unit : f16 to f32
      %2 = arith.sitofp %quotient : i32 to f32
      %3 = arith.addf %0, %1 : f32
      %addend = arith.addf %3, %2 : f32
      LAYER(%x, %one, %y, %addend)
      return
    })"));
  constexpr uint16_t kTwoInBF16 = 0x4000;
  DLTensor y = tensor();
  auto divide = [&](int32_t n, int32_t d) {
    return run({tensor(count()), tensor(identity()), y,
                scalar(kTwoInBF16, kDLBfloat), scalar(18.001), scalar(n),
                scalar(d)});
  };
  ASSERT_EQ(divide(-7, 2), "");
  EXPECT_EQ(read(y), count(1, 36 + 1 - 4));
  EXPECT_EQ(divide(1, 0), "the function divides by zero");
  EXPECT_EQ(divide(INT32_MIN, -1), "a division in the function overflows");
}

TEST_P(HostCode, RanksZeroAndOneBindAndBroadcast) {
  ASSERT_TRUE(compile(R"(
    !all = memref<1x16xf32, strided<[0, 0], offset: ?>>
    !row = memref<1x16xf32, strided<[0, 1]>>
    !unit = memref<1x1xf32, strided<[0, 0]>>
    !column = memref<16x1xf32, strided<[1, 0]>>
    func.func @f(%vector: memref<16xf32>, %one: !m, %bias: memref<f32>)
        -> (memref<16xf32>, memref<f32>) {
      %x = memref.reinterpret_cast %vector to offset: [0], sizes: [1, 16], strides: [0, 1]
          : memref<16xf32> to !row
      %base, %offset = memref.extract_strided_metadata %bias : memref<f32> -> memref<f32>, index
      %all = memref.reinterpret_cast %base to offset: [%offset], sizes: [1, 16], strides: [0, 0]
          : memref<f32> to !all
      %shifted = memref.alloc() : memref<16xf32>
      %y = memref.reinterpret_cast %shifted to offset: [0], sizes: [1, 16], strides: [0, 1]
          : memref<16xf32> to !row
      tile.require_disjoint %shifted, %bias : memref<16xf32>, memref<f32>
      tile.gemm %x, %one inputs(%all : !all) outputs(%y : !row) : !row, !m {
      ^bb0(%sum: f32, %addend: f32):
        %new = arith.addf %sum, %addend : f32
        tile.yield %new : f32
      }
      %column = memref.reinterpret_cast %vector to offset: [0], sizes: [16, 1], strides: [1, 0]
          : memref<16xf32> to !column
      %dot = memref.alloc() : memref<f32>
      %z = memref.reinterpret_cast %dot to offset: [0], sizes: [1, 1], strides: [0, 0]
          : memref<f32> to !unit
      tile.gemm %y, %column outputs(%z : !unit) : !row, !column {
      ^bb0(%sum: f32):
        tile.yield %sum : f32
      }
      return %shifted, %dot : memref<16xf32>, memref<f32>
    })"));
  DLTensor vector = tensor(Matrix(kSize, 2), {kSize}), bias = tensor({3}, {});
  DLTensor shifted = tensor(Matrix(kSize), {kSize}), dot = tensor({0}, {});
  ASSERT_EQ(run({vector, tensor(identity()), bias}, {shifted, dot}), "");
  EXPECT_EQ(read(shifted), Matrix(kSize, 5));
  EXPECT_EQ(read(dot), Matrix{160});

  bias.data = shifted.data;
  bias.byte_offset = 8;
  EXPECT_EQ(run({vector, tensor(identity()), bias}, {shifted, dot}),
            "result 0 is written, but overlaps argument 2");
}

TEST_P(HostCode, TmaTakesABatchStrideOfZero) {
  if (options.target != "sm_90a")
    GTEST_SKIP() << "needs wgmma and TMA";
  options.schedule = "copy = tma";
  options.tf32 = true;
  ASSERT_TRUE(compile(R"(
    !batch = memref<3x16x16xf32, strided<[0, 16, 1]>>
    !transposed = memref<3x16x16xf32, strided<[0, 1, 16]>>
    func.func @f(%x: !m, %one: !m, %y: memref<3x16x16xf32>) {
      %a = memref.reinterpret_cast %x to offset: [0], sizes: [3, 16, 16], strides: [0, 16, 1]
          : !m to !batch
      %b = memref.reinterpret_cast %one to offset: [0], sizes: [3, 16, 16], strides: [0, 1, 16]
          : !m to !transposed
      tile.gemm %a, %b outputs(%y : memref<3x16x16xf32>) : !batch, !transposed {
      ^bb0(%sum: f32):
        tile.yield %sum : f32
      }
      return
    })"));
  DLTensor y = tensor(Matrix(3 * kElements), {3, kSize, kSize});
  ASSERT_EQ(run({tensor(count()), tensor(identity()), y}), "");
  Matrix thrice;
  for (int batch = 0; batch < 3; ++batch)
    llvm::append_range(thrice, count());
  EXPECT_EQ(read(y), thrice);
  EXPECT_EQ(workspaceBytes, 0U) << "nothing is to be repacked";
}

//===----------------------------------------------------------------------===//
// The workspace
//===----------------------------------------------------------------------===//

TEST_P(HostCode, ManyLayersNeedTheWorkspaceOfTwo) {
  constexpr int kLayers = 70;
  std::string parameters, body;
  std::vector<DLTensor> arguments = {tensor(count()), tensor()};
  for (int layer = 0; layer < kLayers; ++layer) {
    auto name = [](const char *prefix, int n) {
      return prefix + std::to_string(n);
    };
    parameters += name(", %w", layer) + name(": !m, %b", layer) + ": f32";
    arguments.insert(arguments.end(),
                     {tensor(identity()), scalar(1.F * layer)});
    if (layer + 1 < kLayers)
      body += name("%x", layer + 1) + " = memref.alloc() : !m\n";
    body += name("LAYER(%x", layer) + name(", %w", layer) +
            name(", %x", layer + 1) + name(", %b", layer) + ")\n";
  }
  ASSERT_TRUE(compile("func.func @f(%x0: !m, %x" + std::to_string(kLayers) +
                      ": !m" + parameters + ") {\n" + body + "return\n}"));
  ASSERT_EQ(run(arguments), "");
  EXPECT_EQ(read(arguments[1]), count(1, kLayers * (kLayers - 1) / 2.F));
  EXPECT_EQ(workspaceBytes, 2 * kMatrixBytes);

  arguments[140].ndim = 1;
  EXPECT_EQ(run(arguments), "argument 140 has rank 1, but must have rank 2");
}

TEST_P(HostCode, IntermediatesOutliveTheirBranch) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%x: !m, %one: !m, %y: !m, %z: !m, %flag: i1, %c: f32) {
      %first = memref.alloc() : !m
      LAYER(%x, %one, %first, %c)
      %chosen = scf.if %flag -> !m {
        %inner = memref.alloc() : !m
        LAYER(%first, %one, %inner, %c)
        scf.yield %inner : !m
      } else {
        %view = memref.reinterpret_cast %first to offset: [0], sizes: [16, 16], strides: [16, 1]
            : !m to !m
        scf.yield %view : !m
      }
      %other = memref.alloc() : !m
      LAYER(%one, %one, %other, %c)
      LAYER(%other, %one, %z, %c)
      LAYER(%chosen, %one, %y, %c)
      return
    })"));
  for (bool flag : {false, true}) {
    DLTensor y = tensor();
    ASSERT_EQ(run({tensor(count()), tensor(identity()), y, tensor(),
                   scalar(flag), scalar(1.F)}),
              "");
    EXPECT_EQ(read(y), count(1, flag ? 3 : 2));
  }
}

TEST_P(HostCode, LoopsReuseTheirIntermediates) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%x: !m, %one: !m, %y: !m, %end: index, %step: index, %c: f32) {
      %start = arith.constant 0 : index
      %last = scf.for %i = %start to %end step %step iter_args(%old = %x) -> !m {
        %hidden = memref.alloc() : !m
        %next = memref.alloc() : !m
        LAYER(%old, %one, %hidden, %c)
        LAYER(%hidden, %one, %next, %c)
        scf.yield %next : !m
      }
      %after = memref.alloc() : !m
      LAYER(%last, %one, %after, %c)
      LAYER(%after, %one, %y, %c)
      return
    })"));
  DLTensor y = tensor();
  auto loop = [&](int64_t end, int64_t step) {
    return run({tensor(count()), tensor(identity()), y, scalar(end),
                scalar(step), scalar(1.F)});
  };
  for (int64_t trips : {0, 1, 2, 9}) {
    ASSERT_EQ(loop(trips, 1), "");
    EXPECT_EQ(read(y), count(1, 2.F * static_cast<float>(trips) + 2));
    EXPECT_LE(workspaceBytes, 4 * kMatrixBytes);
  }
  EXPECT_EQ(loop(9, 0), "the step of a loop must be positive");
}

TEST_P(HostCode, WhatALoopCarriesLongerIsKept) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%x: !m, %one: !m, %y: !m, %end: index, %c: f32) {
      %start = arith.constant 0 : index
      %step = arith.constant 1 : index
      %last:3 = scf.for %i = %start to %end step %step
          iter_args(%oldest = %x, %older = %x, %old = %x) -> (!m, !m, !m) {
        %next = memref.alloc() : !m
        LAYER(%oldest, %one, %next, %c)
        scf.yield %older, %old, %next : !m, !m, !m
      }
      LAYER(%last#0, %one, %y, %c)
      return
    })"));
  DLTensor y = tensor();
  ASSERT_EQ(run({tensor(count()), tensor(identity()), y, scalar<int64_t>(8),
                 scalar(1.F)}),
            "");
  EXPECT_EQ(read(y), count(1, 3));
}

TEST_P(HostCode, RefusesImpossibleSizes) {
  ASSERT_TRUE(compile(R"(
    func.func @f(%m: index, %n: index, %r: index) -> memref<?x?xf32> {
      %intermediate = memref.alloc(%m, %n) : memref<?x?xf32>
      tile.require_disjoint %intermediate : memref<?x?xf32>
      %result = memref.alloc(%r, %r) : memref<?x?xf32>
      return %result : memref<?x?xf32>
    })"));
  auto sized = [&](int64_t m, int64_t n, int64_t r) {
    return run({scalar(m), scalar(n), scalar(r)}, {tensor()});
  };
  constexpr int64_t kWraps = int64_t{1} << 32;
  EXPECT_EQ(sized(0, INT64_MAX, kSize), "");
  EXPECT_EQ(sized(-2, -2, kSize),
            "an intermediate tensor has the negative size -2 in dimension 0");
  EXPECT_EQ(sized(kWraps, kWraps, kSize),
            "an intermediate tensor spans more than 2^60 bytes");
  EXPECT_EQ(sized(1, 1, -1),
            "result 0 would have the negative size -1 in dimension 0");
  EXPECT_EQ(sized(1, 1, kWraps), "result 0 spans more than 2^60 bytes");
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

TEST_P(HostCode, EachNameFindsItsOwnFunction) {
  std::string stem(5000, '.');
  std::vector<std::string> names = {
      "",       "a.b",    "a-b",      "a_x2Eb",  R"(\"\00\C3\A9)",
      "memcpy", "launch", "launch.0", "kernels", "tilegemmAbiLaunch",
      "data.0", stem,     stem + "."};
  std::string text;
  for (auto [index, name] : llvm::enumerate(names))
    text += "func.func @\"" + name + R"("(%x: !m, %one: !m, %y: !m, %c: f32) {
      %own = arith.constant )" +
            std::to_string(index) + R"(.0 : f32
      %addend = arith.addf %c, %own : f32
      LAYER(%x, %one, %y, %addend)
      return
    })";
  for (size_t index : {size_t{0}, size_t{3}, size_t{4}, names.size() - 1}) {
    ASSERT_TRUE(compile(text, index));
    DLTensor y = tensor();
    ASSERT_EQ(run({tensor(count()), tensor(identity()), y, scalar(0.5F)}), "");
    EXPECT_EQ(read(y), count(1, 0.5F + static_cast<float>(index)));
  }
}

} // namespace
