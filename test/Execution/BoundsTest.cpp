//===- BoundsTest.cpp - The bounds on fused functions ---------------------===//
//
// A kernel is played by plain loops that take every liberty that a right one
// has. It must pass, and fail once a fault is planted in it.
//
//===----------------------------------------------------------------------===//

#include "Execution/FunctionInfo.h"
#include "Execution/LoopCompiler.h"
#include "Execution/LoopReference.h"
#include "Execution/SizeSearch.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <gtest/gtest.h>
#include <set>

using namespace mlir;
using namespace tilegemm::exec;

namespace {

#define EXPECT_CONTAINS(text, part)                                            \
  EXPECT_NE((text).find(part), std::string::npos) << (text)

class Bounds : public testing::Test {
protected:
  Bounds() {
    context.loadDialect<cf::ControlFlowDialect, func::FuncDialect,
                        linalg::LinalgDialect, math::MathDialect>();
  }

  void compile(const std::string &source) {
    module = parseSourceString<ModuleOp>(source, &context);
    ASSERT_TRUE(module) << source;
    program = cantFail(compileLoopProgram(cantFail(findFunction(*module, ""))));
  }
  llvm::Error place(std::vector<TensorSpec> specs = {}) {
    specs.resize(program.signature.arguments.size());
    return chooseSizes(program, specs).moveInto(placements);
  }
  void draw(DataKind kind = DataKind::Normal) {
    cantFail(place());
    data = kind;
    inputs.clear();
    for (auto [index, placement] : llvm::enumerate(placements))
      inputs.push_back(
          drawTensor(placement.type, placement.shape, kind, 3, index));
  }
  std::unique_ptr<Reference> refer(int64_t limit = kExhaustiveLoopLimit) {
    return cantFail(
        createLoopReference(program, {inputs, placements, data}, limit));
  }
  std::string check(const HostTensor &result) {
    return refer()->findErrors(inputs.size(), result, {});
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  LoopProgram program;
  std::vector<Placement> placements;
  std::vector<HostTensor> inputs;
  DataKind data = DataKind::Normal;
};

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

constexpr int64_t kRows = 96, kWidth = 128;
constexpr double kScale = 0.125;

enum class Activation { Relu, Gelu, Step, Quantize };
enum class Fault { None, Bias, Transposed, Scale, StepOfK, Tile, NarrowSums };

/// Layers of activation(scale * x w + bias) that share their weights.
std::string writeLayers(ElementType type, Activation activation, int layers) {
  const char *bodies[] = {
      R"(%keep = arith.cmpf ugt, %t, %zero : !e
         %y = arith.select %keep, %t, %zero : !e)",
      R"(%erf = math.erf %t : !e
         %cdf = arith.addf %erf, %one : !e
         %y = arith.mulf %t, %cdf : !e)",
      R"(%keep = arith.cmpf ogt, %t, %zero : !e
         %y = arith.select %keep, %one, %zero : !e)",
      R"(%level = math.roundeven %t : !e
         %byte = arith.fptosi %level : !e to i8
         %y = arith.sitofp %byte : i8 to !e)"};
  std::string calls;
  for (int i = 0; i < layers; ++i)
    calls += llvm::formatv(
        "%x{1} = call @layer(%x{0}, %w, %b) : (!x, !w, !b) -> !x\n", i, i + 1);
  return "!e = " + getName(type).str() + R"(
    !x = tensor<96x128x!e>
    !w = tensor<128x128x!e>
    !b = tensor<128x!e>
    #mn = affine_map<(m, n) -> (m, n)>
    func.func private @layer(%x: !x, %w: !w, %b: !b) -> !x {
      %zero = arith.constant 0.0 : !e
      %one = arith.constant 1.0 : !e
      %scale = arith.constant 0.125 : !e
      %empty = tensor.empty() : !x
      %init = linalg.fill ins(%zero : !e) outs(%empty : !x) -> !x
      %sums = linalg.matmul ins(%x, %w : !x, !w) outs(%init : !x) -> !x
      %result = linalg.generic {
          indexing_maps = [#mn, affine_map<(m, n) -> (n)>, #mn],
          iterator_types = ["parallel", "parallel"]}
          ins(%sums, %b : !x, !b) outs(%empty : !x) {
      ^bb0(%sum: !e, %bias: !e, %out: !e):
        %scaled = arith.mulf %sum, %scale : !e
        %t = arith.addf %scaled, %bias : !e
        )" +
         bodies[int(activation)] + R"(
        linalg.yield %y : !e
      } -> !x
      return %result : !x
    }
    func.func @f(%x0: !x, %w: !w, %b: !b) -> !x {
    )" + calls +
         "return %x" + std::to_string(layers) + " : !x }";
}

/// Sums backwards and truncates, and has an erf that is `ulps` off.
HostTensor runLayer(const HostTensor &x, const HostTensor &w,
                    const HostTensor &bias, Activation activation, int ulps,
                    Fault fault) {
  ElementType type = x.getType();
  auto round = [&](double value) { return roundTo(type, value); };
  HostTensor y(type, x.getShape());
  for (int64_t i = 0; i < y.size(); ++i) {
    int64_t m = i / kWidth, n = i % kWidth;
    int64_t row = fault == Fault::Tile && m >= 64 && n >= 96 ? m - 32 : m;
    double sum = 0;
    for (int64_t step = kWidth - 16; step >= 0; step -= 16) {
      if (fault == Fault::StepOfK && step == 32)
        continue;
      for (int64_t k = step; k < step + 16; ++k)
        sum +=
            x.get(row * kWidth + k) *
            w.get(fault == Fault::Transposed ? n * kWidth + k : k * kWidth + n);
      sum = fault == Fault::NarrowSums ? roundTo(TILEGEMM_F16, sum)
                                       : std::nextafter(float(sum), 0.0f);
    }
    double t = round(round(sum) * (fault == Fault::Scale ? 1 : kScale));
    t = round(t + (fault == Fault::Bias ? 0 : bias.get(n)));
    double erf = std::erf(t);
    erf += erf == 0 ? 0 : ulps * std::ldexp(getEpsilon(type), std::ilogb(erf));
    double results[] = {std::max(t, 0.0), t * round(round(erf) + 1),
                        double(t > 0), std::nearbyint(t)};
    y.set(i, results[int(activation)]);
  }
  return y;
}

class Layers : public Bounds,
               public testing::WithParamInterface<
                   std::tuple<ElementType, Activation, int>> {
protected:
  /// The fault is in one layer alone.
  HostTensor run(int ulps, Fault fault = Fault::None, int faultyLayer = 0) {
    auto [type, activation, layers] = GetParam();
    HostTensor x = inputs[0].clone();
    for (int i = 0; i < layers; ++i)
      x = runLayer(x, inputs[1], inputs[2], activation, ulps,
                   i == faultyLayer ? fault : Fault::None);
    return x;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Smooth, Layers,
    testing::Combine(testing::Values(TILEGEMM_F32, TILEGEMM_F16, TILEGEMM_BF16),
                     testing::Values(Activation::Relu, Activation::Gelu),
                     testing::Values(1, 4)));
INSTANTIATE_TEST_SUITE_P(
    Jumping, Layers,
    testing::Combine(testing::Values(TILEGEMM_F32, TILEGEMM_F16),
                     testing::Values(Activation::Step, Activation::Quantize),
                     testing::Values(1, 2)));

TEST_P(Layers, PassRightKernelsAndFailWrongOnes) {
  auto [type, activation, layers] = GetParam();
  compile(writeLayers(type, activation, layers));
  draw();
  for (int64_t limit : {kExhaustiveLoopLimit, int64_t(0)}) {
    std::unique_ptr<Reference> reference = refer(limit);
    auto judge = [&](const HostTensor &y) {
      return reference->findErrors(3, y, {});
    };
    for (int ulps : {-1, 0, 1})
      EXPECT_EQ(judge(run(ulps)), "") << ulps << " ulps, limit " << limit;
    if (limit == 0)
      continue;
    for (Fault fault : {Fault::Bias, Fault::Transposed, Fault::Scale,
                        Fault::StepOfK, Fault::Tile})
      for (int layer : std::set{0, layers - 1})
        EXPECT_NE(judge(run(0, fault, layer)), "")
            << "fault " << int(fault) << " in layer " << layer;
  }
}

TEST_F(Bounds, CatchSumsInSixteenBitsAndSloppyMath) {
  compile(writeLayers(TILEGEMM_F16, Activation::Gelu, 1));
  draw();
  auto run = [&](int ulps, Fault fault) {
    return runLayer(inputs[0], inputs[1], inputs[2], Activation::Gelu, ulps,
                    fault);
  };
  EXPECT_NE(check(run(0, Fault::NarrowSums)), "");
  EXPECT_NE(check(run(3, Fault::None)), "");
}

TEST_F(Bounds, SamplesTouchEveryTile) {
  compile(writeLayers(TILEGEMM_BF16, Activation::Relu, 2));
  draw();
  HostTensor right = inputs[0].clone();
  for (int layer = 0; layer < 2; ++layer)
    right =
        runLayer(right, inputs[1], inputs[2], Activation::Relu, 0, Fault::None);
  std::unique_ptr<Reference> reference = refer(0);
  Note note = reference->getNotes().front();
  EXPECT_EQ(note.topic, "sampled");
  EXPECT_EQ(note.fields, "elements=5x6 of=96x128 spacing=31");

  for (int64_t tile = 0; tile < kRows * kWidth / (32 * 32); ++tile) {
    HostTensor wrong = right.clone();
    for (int64_t i = 0; i < 32 * 32; ++i)
      wrong.set((tile / 4 * 32 + i / 32) * kWidth + tile % 4 * 32 + i % 32, -1);
    EXPECT_CONTAINS(reference->findErrors(3, wrong, {}), "at least");
  }
  std::fill(right.data(kWidth + 1), right.data(kWidth + 2),
            getPoison(TILEGEMM_BF16));
  EXPECT_CONTAINS(reference->findErrors(3, right, {}), "1 were never written");
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

TEST_F(Bounds, WidenSumsWhateverTheirBody) {
  for (const auto &[body, factor] : std::vector<std::pair<std::string, double>>{
           {"%s = math.fma %a, %b, %c : f16", 1},
           {"%p = arith.mulf %a, %b : f16\n%s = arith.subf %c, %p : f16", -1},
           {"%p = arith.mulf %a, %b : f16\n%q = arith.negf %p : f16\n"
            "%s = arith.addf %q, %c : f16",
            -1},
           {"%d = arith.addf %a, %a : f16\n%p = arith.mulf %d, %b : f16\n"
            "%s = arith.addf %c, %p : f16",
            2}}) {
    compile(R"(
      #k = affine_map<(k) -> (k)>
      func.func @f(%x: tensor<4000xf16>, %y: tensor<f16>) -> tensor<f16> {
        %r = linalg.generic {indexing_maps = [#k, #k, affine_map<(k) -> ()>],
                             iterator_types = ["reduction"]}
            ins(%x, %x : tensor<4000xf16>, tensor<4000xf16>) outs(%y : tensor<f16>) {
        ^bb0(%a: f16, %b: f16, %c: f16):
        )" + body +
            R"(
          linalg.yield %s : f16
        } -> tensor<f16>
        return %r : tensor<f16>
      })");
    draw(DataKind::Integers);
    double sum = inputs[1].get(0);
    for (int64_t k = 0; k < 4000; ++k)
      sum += factor * inputs[0].get(k) * inputs[0].get(k);
    HostTensor result(TILEGEMM_F16, {});
    result.set(0, sum);
    EXPECT_TRUE(refer()->isExact()) << body;
    EXPECT_EQ(check(result), "") << body;
    result.set(0, sum * (1 + 0x1p-9));
    EXPECT_NE(check(result), "") << body;
  }
}

TEST_F(Bounds, KeepLargeIntegersExactAndSurviveDivisionByZero) {
  compile(R"(
    func.func @f(%x: tensor<64xi64>) -> tensor<64xi64> {
      %large = arith.constant dense<0x7000000000000001> : tensor<64xi64>
      %y = arith.divsi %large, %x : tensor<64xi64>
      return %y : tensor<64xi64>
    })");
  draw(DataKind::Integers);
  HostTensor result(TILEGEMM_I64, {64});
  auto *elements = reinterpret_cast<int64_t *>(result.data());
  int64_t last = 0;
  for (int64_t i = 0; i < 64; ++i) {
    auto divisor = int64_t(inputs[0].get(i));
    elements[i] = divisor == 0 ? i : 0x7000000000000001 / divisor;
    last = divisor == 0 ? last : i;
  }
  EXPECT_EQ(check(result), "");
  ++elements[last];
  EXPECT_CONTAINS(check(result), "1 of 64");
}

TEST_F(Bounds, FollowViewsPadsAndExtractedScalars) {
  compile(R"(
    func.func @f(%x: tensor<2x3xf32>, %s: tensor<f32>) -> tensor<10xf32> {
      %one = arith.constant 1.0 : f32
      %scalar = tensor.extract %s[] : tensor<f32>
      %scale = math.exp %scalar : f32
      %column = tensor.extract_slice %x[0, 1] [2, 1] [1, 1] : tensor<2x3xf32> to tensor<2xf32>
      %padded = tensor.pad %column low[1] high[1] {
      ^bb0(%i: index):
        tensor.yield %one : f32
      } : tensor<2xf32> to tensor<4xf32>
      %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
      %all = tensor.concat dim(0) %padded, %flat : (tensor<4xf32>, tensor<6xf32>) -> tensor<10xf32>
      %scales = tensor.splat %scale : tensor<10xf32>
      %y = arith.mulf %all, %scales : tensor<10xf32>
      return %y : tensor<10xf32>
    })");
  draw();
  const HostTensor &x = inputs[0];
  auto run = [&](double error) {
    HostTensor y(TILEGEMM_F32, {10});
    double padded[] = {1, x.get(1), x.get(4), 1};
    for (int64_t i = 0; i < 10; ++i)
      y.set(i, (i < 4 ? padded[i] : x.get(i - 4)) *
                   float(std::exp(inputs[1].get(0)) * (1 + error)));
    return y;
  };
  EXPECT_EQ(check(run(0x1p-22)), "");
  EXPECT_NE(check(run(0x1p-18)), "");
}

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

constexpr const char *kHeads = R"(
  func.func @f(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>, %y: tensor<?x?xf32>)
      -> tensor<?x?x16xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c100 = arith.constant 100 : index
    %m = tensor.dim %y, %c0 : tensor<?x?xf32>
    %n = tensor.dim %y, %c1 : tensor<?x?xf32>
    %tall = arith.cmpi sgt, %m, %c100 : index
    cf.assert %tall, "too few rows"
    %p = linalg.matmul ins(%x, %w : tensor<?x?xf32>, tensor<?x?xf32>)
                       outs(%y : tensor<?x?xf32>) -> tensor<?x?xf32>
    %heads = arith.divui %n, %c16 : index
    %r = tensor.expand_shape %p [[0], [1, 2]] output_shape [%m, %heads, 16]
        : tensor<?x?xf32> into tensor<?x?x16xf32>
    return %r : tensor<?x?x16xf32>
  })";

TEST_F(Bounds, SizesSatisfyMapsReshapesAndAssertions) {
  compile(kHeads);
  ASSERT_EQ(toString(place()), "");
  const Shape &x = placements[0].shape, &w = placements[1].shape;
  EXPECT_EQ(placements[2].shape, Shape({x[0], w[1]}));
  EXPECT_EQ(x[1], w[0]);
  EXPECT_GT(x[0], 100);
  EXPECT_EQ(w[1] % 16, 0);

  TensorSpec few;
  few.shape = {5, 8};
  std::string error = toString(place({few}));
  EXPECT_CONTAINS(error, "found no sizes");
}

TEST_F(Bounds, AFailedAssertionIsAnError) {
  compile(kHeads);
  Placement square{TILEGEMM_F32, {16, 16}, {16, 1}};
  placements.assign(3, square);
  for (int i = 0; i < 3; ++i)
    inputs.push_back(drawTensor(square.type, square.shape, data, 0, i));
  std::string error = toString(
      createLoopReference(program, {inputs, placements, data}).takeError());
  EXPECT_CONTAINS(error, ":11:5: too few rows");
}

} // namespace
