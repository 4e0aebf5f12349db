//===- CheckTest.cpp - The checker fails when it should -------------------===//
//
// Plants the faults of real kernels in a product computed here, and gives each
// to the exhaustive check and to Freivalds' test.
//
//===----------------------------------------------------------------------===//

#include "../Runtime/MockDevice.h"
#include "Execution/Session.h"

#include <cmath>
#include <gtest/gtest.h>

using namespace llvm;
using namespace tilegemm::exec;

namespace {

/// C[m, n] = A[m, k] * B[n, k]
MatmulForm getForm() {
  auto operand = [](unsigned tensor, Loop rows, Loop columns) {
    return MatmulOperand{tensor, {{0, 1, {}, rows}, {0, 1, {}, columns}}};
  };
  return {operand(0, LoopM, LoopK), operand(1, LoopN, LoopK),
          operand(2, LoopM, LoopN), std::nullopt};
}

#define EXPECT_CONTAINS(text, part)                                            \
  EXPECT_NE((text).find(part), std::string::npos) << (text)

/// The parameter is the limit of the exhaustive check.
class Checker : public testing::TestWithParam<int64_t> {
protected:
  void draw(int64_t m, int64_t n, int64_t k, ElementType operand,
            ElementType result, DataKind kind) {
    placements = {{operand, {m, k}, {k, 1}},
                  {operand, {n, k}, {k, 1}},
                  {result, {m, n}, {n, 1}}};
    inputs.clear();
    for (int i : {0, 1})
      inputs.push_back(drawTensor(operand, placements[i].shape, kind, 7, i));
    data = kind;
  }

  /// Sums 16 products at a time, and passes each new sum through `step`.
  HostTensor
  multiply(function_ref<double(double sum, double term, int64_t k)> step =
               [](double sum, double term, int64_t) {
                 return double(float(sum + term));
               }) {
    HostTensor c(placements[2].type, placements[2].shape);
    int64_t depth = placements[0].shape[1], columns = c.getShape()[1];
    std::vector<double> a(inputs[0].size()), b(inputs[1].size());
    decode(inputs[0].getType(), inputs[0].data(), 1, a.data(), a.size());
    decode(inputs[1].getType(), inputs[1].data(), 1, b.data(), b.size());
    for (int64_t i = 0; i < c.size(); ++i) {
      double sum = 0;
      for (int64_t k = 0; k < depth; k += 16) {
        double term = 0;
        for (int64_t j = k; j < std::min(depth, k + 16); ++j)
          term += a[i / columns * depth + j] * b[i % columns * depth + j];
        sum = step(sum, term, k);
      }
      c.set(i, sum);
    }
    return c;
  }

  std::string check(const HostTensor &c, bool tf32 = false) {
    return createMatmulReference(getForm(),
                                 {inputs, placements, data, {.tf32 = tf32}},
                                 GetParam())
        ->findErrors(2, c, {128, 64});
  }

  std::vector<Placement> placements;
  std::vector<HostTensor> inputs;
  DataKind data;
};

INSTANTIATE_TEST_SUITE_P(ExhaustiveAndFreivalds, Checker,
                         testing::Values(kExhaustiveLimit, 0));

TEST_P(Checker, PassesRightProducts) {
  for (auto [operand, result] : {std::pair(TILEGEMM_BF16, TILEGEMM_BF16),
                                 std::pair(TILEGEMM_F16, TILEGEMM_F32),
                                 std::pair(TILEGEMM_F8E4M3, TILEGEMM_F16),
                                 std::pair(TILEGEMM_I8, TILEGEMM_I32),
                                 std::pair(TILEGEMM_I8, TILEGEMM_I8)}) {
    for (DataKind kind : {DataKind::Integers, DataKind::Normal}) {
      for (int64_t k : {0, 1, 100}) {
        draw(260, 270, k, operand, result, kind);
        EXPECT_EQ(check(multiply()), "");
      }
    }
  }
}

TEST_P(Checker, PassesTruncatedSums) {
  draw(32, 32, 8192, TILEGEMM_F16, TILEGEMM_F32, DataKind::Normal);
  EXPECT_EQ(check(multiply([](double sum, double term, int64_t) {
              return double(std::nextafter(float(sum + term), 0.0f));
            })),
            "");
}

TEST_P(Checker, LocatesOneWrongElement) {
  draw(300, 300, 32, TILEGEMM_BF16, TILEGEMM_BF16, DataKind::Integers);
  HostTensor c = multiply();
  c.set(290 * 300 + 70, c.get(290 * 300 + 70) + 1);
  std::string report = check(c);
  EXPECT_CONTAINS(report,
                  "1 of 90000 elements are wrong\n  rows: 290\n  columns: 70\n"
                  "  tiles of 128x64: (2, 1) has 1\n  at (290, 70)");
}

TEST_P(Checker, CountsElementsNeverWritten) {
  for (auto [operand, result] : {std::pair(TILEGEMM_F16, TILEGEMM_F16),
                                 std::pair(TILEGEMM_I8, TILEGEMM_I32)}) {
    draw(40, 50, 8, operand, result, DataKind::Normal);
    HostTensor c = multiply();
    std::fill(c.data(38 * 50), c.data(40 * 50), getPoison(result));
    std::string report = check(c);
    EXPECT_CONTAINS(report,
                    "100 were never written\n  rows: 38-39\n  columns: 0-49");
  }
}

TEST_P(Checker, CatchesADroppedStepOfK) {
  for (ElementType operand : {TILEGEMM_BF16, TILEGEMM_F8E4M3, TILEGEMM_F32}) {
    draw(32, 32, 8192, operand, TILEGEMM_F32, DataKind::Normal);
    EXPECT_NE(check(multiply([](double sum, double term, int64_t k) {
                      return k == 4096 ? sum : sum + term;
                    }),
                    /*tf32=*/true),
              "");
  }
}

TEST_P(Checker, CatchesSumsInSixteenBits) {
  for (int64_t k : {256, 8192}) {
    draw(64, 64, k, TILEGEMM_F16, TILEGEMM_F16, DataKind::Normal);
    EXPECT_NE(check(multiply([](double sum, double term, int64_t) {
                return roundTo(TILEGEMM_F16, sum + term);
              })),
              "");
  }
}

TEST_P(Checker, AllowsTF32OnlyOnRequest) {
  draw(64, 64, 512, TILEGEMM_F32, TILEGEMM_F32, DataKind::Normal);
  std::vector<HostTensor> exact;
  for (HostTensor &input : inputs) {
    exact.push_back(input.clone());
    // In this range, f16 has the precision of tf32.
    for (int64_t i = 0; i < input.size(); ++i)
      input.set(i, roundTo(TILEGEMM_F16, input.get(i)));
  }
  HostTensor c = multiply();
  inputs = std::move(exact);
  EXPECT_EQ(check(c, /*tf32=*/true), "");
  EXPECT_NE(check(c, /*tf32=*/false), "");
}

TEST_P(Checker, WantsNaNAndInfinityJustWhereTheyBelong) {
  draw(8, 8, 8, TILEGEMM_F16, TILEGEMM_F32, DataKind::Normal);
  data = DataKind::Given;
  inputs[0].set(0, NAN);
  inputs[0].set(8, INFINITY);
  HostTensor c = multiply();
  EXPECT_EQ(check(c), "");
  for (auto [index, value] : {std::pair<int, double>(0, 0),
                              {8, NAN},
                              {8, -c.get(8)},
                              {16, NAN},
                              {16, INFINITY}}) {
    HostTensor wrong = c.clone();
    wrong.set(index, value);
    EXPECT_NE(check(wrong), "") << index << " " << value;
  }
}

//===----------------------------------------------------------------------===//
// A whole run
//===----------------------------------------------------------------------===//

/// The product of two 1x1 matrices, with 8 bytes of workspace.
void scalarProduct(TileGemmCall *call) {
  tilegemmAbiBegin(call, TILEGEMM_ABI_VERSION, 2, 1);
  TileGemmView view = {nullptr, TILEGEMM_F32, 2, {1, 1}, {1, 1}};
  tilegemmAbiBindArgument(call, 0, &view);
  tilegemmAbiBindArgument(call, 1, &view);
  tilegemmAbiBindResult(call, 0, &view);
  tilegemmAbiTakeWorkspace(call, 8);
  tilegemmAbiLaunch(call, &tilegemm::test::kMockKernel, 1, nullptr);
}

/// Runs the product, and then writes to one element of one region.
std::string runAndOverwrite(int region, int element) {
  tilegemm::test::MockDevice mock;
  mock.onLaunch = [&](const TileGemmLaunch &launch) {
    auto at = [&](int i) {
      return static_cast<float *>(launch.regions[i].view.data);
    };
    *at(2) = *at(0) * *at(1);
    at(region)[element] = 100;
  };
  Placement scalar{TILEGEMM_F32, {1, 1}, {1, 1}};
  SessionSetup setup;
  setup.device = mock.device;
  setup.candidates = {{"", scalarProduct, {}}};
  setup.plan =
      cantFail(planCall(scalarProduct, mock.device, {scalar, scalar}, {0}));
  setup.givenInputs.resize(2);
  setup.createReference = [](const ReferenceInputs &inputs) {
    return createMatmulReference(getForm(), inputs);
  };
  std::string text;
  raw_string_ostream os(text);
  cantFail(Session(std::move(setup), os).run(DataKind::Integers));
  return text;
}

TEST(Session, ChecksEveryTensorAndGuard) {
  EXPECT_EQ(runAndOverwrite(3, 1),
            "trial: right data=integers comparison=exact name=tilegemm\n");
  EXPECT_CONTAINS(runAndOverwrite(2, 0), "result 0: 1 of 1 elements are wrong");
  EXPECT_CONTAINS(runAndOverwrite(1, 0), "argument 1 must not change");
  EXPECT_CONTAINS(runAndOverwrite(2, 1),
                  "result 0: 4 bytes outside its elements");
  EXPECT_CONTAINS(runAndOverwrite(3, 2), "the workspace: 4 bytes outside");
}

//===----------------------------------------------------------------------===//
// Racing
//===----------------------------------------------------------------------===//

/// A GPU whose clock sinks with every turn. A call adds its seconds to the
/// stream.
struct DriftingTimer : GpuTimer {
  GpuProperties getProperties() const override { return {}; }
  Expected<Graph> capture(function_ref<Error(void *)> enqueue) override {
    cantFail(enqueue(&graphs.emplace_back(0)));
    return graphs.size() - 1;
  }
  Expected<std::vector<double>> time(ArrayRef<Turn> turns) override {
    std::vector<double> seconds;
    for (const Turn &turn : turns)
      seconds.push_back(graphs[turn.graph] * turn.replays *
                        (slowdown *= 1.002));
    return seconds;
  }
  std::vector<double> graphs;
  double slowdown = 1;
};

TEST(Race, RatioSurvivesADriftingClock) {
  std::vector<int> uses(3);
  auto taking = [&](double seconds) -> Contestant {
    return [&uses, seconds](void *stream, int64_t copy) {
      *static_cast<double *>(stream) += seconds;
      ++uses[copy];
      return Error::success();
    };
  };
  DriftingTimer timer;
  auto timings = cantFail(race(timer, {taking(2e-7), taking(3e-7)}, 3, {}));
  EXPECT_EQ(timings[0].seconds.size(), 100u);
  EXPECT_NEAR(getSpeedup(timings[0], timings[1]), 1.5, 0.004);
  EXPECT_EQ(uses[0], uses[2]);
}

TEST(Race, OperandsExceedTwiceTheCache) {
  GpuProperties gpu = {};
  gpu.cacheBytes = 50 << 20;
  for (int64_t bytes : {1 << 20, 50 << 20, 400 << 20})
    EXPECT_GT(countCopies(gpu, bytes) * bytes, 2 * gpu.cacheBytes);
}

} // namespace
