//===- ReferenceTest.cpp - References from IR -----------------------------===//
//
// The two references share no arithmetic. Both must accept an answer that is
// computed here, and refuse it once it is changed.
//
//===----------------------------------------------------------------------===//

#include "Execution/FunctionInfo.h"
#include "Execution/LoopCompiler.h"
#include "Execution/LoopReference.h"
#include "Execution/Problem.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace tilegemm::exec;

namespace {

class References : public testing::Test {
protected:
  References() {
    context.loadDialect<func::FuncDialect, linalg::LinalgDialect>();
  }

  /// Parses a function, and draws its arguments; `shapes` fills dynamic ones.
  void load(StringRef source, ArrayRef<Shape> shapes = {}) {
    module = parseSourceString<ModuleOp>(source, &context);
    ASSERT_TRUE(module) << source.str();
    function = cantFail(findFunction(*module, ""));
    signature = *getSignature(function);
    placements.clear();
    inputs.clear();
    for (auto [index, type] : llvm::enumerate(signature.arguments)) {
      TensorSpec spec;
      if (!shapes.empty())
        spec.shape = shapes[index];
      placements.push_back(cantFail(place(type, spec)));
      inputs.push_back(drawTensor(type.element, placements.back().shape,
                                  DataKind::Integers, 0, index));
    }
  }

  /// Both references must accept `answer` for `tensor`, and refuse a change.
  void expectAnswer(unsigned tensor, HostTensor answer, bool isMatmul = true) {
    if (tensor == placements.size())
      placements.push_back({answer.getType(), Shape(answer.getShape()),
                            getCompactStrides(answer.getShape())});
    ReferenceInputs data{inputs, placements, DataKind::Integers};
    LoopProgram program = cantFail(compileLoopProgram(function));
    std::vector<std::unique_ptr<Reference>> references;
    references.push_back(cantFail(createLoopReference(program, data)));
    std::optional<MatmulForm> form = matchMatmul(function);
    ASSERT_EQ(form.has_value(), isMatmul);
    if (form)
      references.push_back(createMatmulReference(*form, data));

    HostTensor wrong = answer.clone();
    wrong.set(0, answer.get(0) == 0 ? 1 : 0);
    for (const auto &reference : references) {
      EXPECT_TRUE(reference->isExact());
      EXPECT_FALSE(reference->writes(0));
      ASSERT_TRUE(reference->writes(tensor));
      EXPECT_EQ(reference->findErrors(tensor, answer, {}), "");
      EXPECT_NE(reference->findErrors(tensor, wrong, {}), "");
    }
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  Signature signature;
  std::vector<Placement> placements;
  std::vector<HostTensor> inputs;
};

TEST_F(References, AgreeOnGeneratedProblems) {
  // K is long enough for sums in 16 bits to go wrong.
  constexpr int64_t batches = 2, rows = 3, columns = 5, depth = 3000;
  for (const ProblemOptions &options :
       std::vector<ProblemOptions>{{"3x5x3000", "bf16", "", "nt", false},
                                   {"2x3x5x3000", "f16", "f32", "tn", true},
                                   {"3x5x3000", "u8", "", "tt", true},
                                   {"3x5x3000", "i8", "i8", "nn", false},
                                   {"2x3x5x3000", "e4m3", "", "nt", false},
                                   {"3x5x3000", "f32", "e5m2", "nn", true},
                                   {"3x5x3000", "f64", "bf16", "nn", false}}) {
    SCOPED_TRACE(options.dtype);
    Problem problem = cantFail(generateProblem(options));
    load(problem.source, problem.operandShapes);
    bool isBatched = placements[0].shape.size() == 3;
    EXPECT_EQ(estimateMultiplyAdds(function, placements),
              (isBatched ? batches : 1) * rows * columns * depth);

    auto read = [&](int operand, int64_t index) {
      double value = inputs[operand].get(index);
      return options.dtype == "u8" && value < 0 ? value + 256 : value;
    };
    HostTensor c(signature.results[0].element,
                 isBatched ? Shape{batches, rows, columns}
                           : Shape{rows, columns});
    for (int64_t i = 0; i < c.size(); ++i) {
      int64_t b = i / columns / rows, m = i / columns % rows, n = i % columns;
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k)
        sum += read(0, b * rows * depth + (options.layout[0] == 'n'
                                               ? m * depth + k
                                               : k * rows + m)) *
               read(1, b * columns * depth + (options.layout[1] == 'n'
                                                  ? k * columns + n
                                                  : n * depth + k));
      c.set(i, sum);
    }
    expectAnswer(2, std::move(c));
  }
}

TEST_F(References, AgreeOnAWindowUpdatedInPlace) {
  load(R"(
    func.func @f(%a: memref<2x4xf16, strided<[?, 1], offset: ?>>,
                 %b: memref<4x3xf16, strided<[1, 8], offset: 5>>, %c: memref<4x6xf16>) {
      %w = memref.subview %c[1, 2] [2, 3] [1, 1]
          : memref<4x6xf16> to memref<2x3xf16, strided<[6, 1], offset: 8>>
      linalg.matmul ins(%a, %b : memref<2x4xf16, strided<[?, 1], offset: ?>>,
                                 memref<4x3xf16, strided<[1, 8], offset: 5>>)
                    outs(%w : memref<2x3xf16, strided<[6, 1], offset: 8>>)
      return
    })");
  HostTensor c = inputs[2].clone();
  for (int m = 0; m < 2; ++m)
    for (int n = 0; n < 3; ++n)
      for (int k = 0, i = 8 + m * 6 + n; k < 4; ++k)
        c.set(i,
              c.get(i) + inputs[0].get(m * 4 + k) * inputs[1].get(k * 3 + n));
  expectAnswer(2, std::move(c));
}

TEST_F(References, LoopsRunWhatIsNotOneMatmul) {
  load(R"(
    func.func @f(%a: tensor<2x4xbf16>, %b: tensor<4x3xbf16>, %c: tensor<2x3xbf16>,
                 %s: tensor<2xbf16>) -> (tensor<2x3xbf16>, tensor<2xbf16>) {
      %p = linalg.matmul ins(%a, %b : tensor<2x4xbf16>, tensor<4x3xbf16>)
                         outs(%c : tensor<2x3xbf16>) -> tensor<2x3xbf16>
      %r = linalg.reduce { arith.addf } ins(%p : tensor<2x3xbf16>)
                         outs(%s : tensor<2xbf16>) dimensions = [1]
      return %p, %r : tensor<2x3xbf16>, tensor<2xbf16>
    })");
  HostTensor sums = inputs[3].clone();
  for (int i = 0; i < 6; ++i) {
    double product = inputs[2].get(i);
    for (int k = 0; k < 4; ++k)
      product += inputs[0].get(i / 3 * 4 + k) * inputs[1].get(k * 3 + i % 3);
    sums.set(i / 3, sums.get(i / 3) + product);
  }
  expectAnswer(5, std::move(sums), /*isMatmul=*/false);
}

} // namespace
