//===- MatmulReference.cpp - Checking one matmul --------------------------===//
//
// A small product is computed in full. A large one gets Freivalds' test, on
// segments of rows and of columns: for signs r, the sum of r[n] * C[m, n] must
// be A[m] . (the sum of r[n] * B[n]), which costs one dot product. The test
// only finds suspects. Their elements, and a sample from every tile, are then
// computed, so a right result never fails by chance.
//
//===----------------------------------------------------------------------===//

#include "Execution/Factor.h"
#include "Execution/Reference.h"
#include "Execution/Tolerance.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <limits>
#include <random>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

/// Longer segments are cheaper, but an error drowns in their rounding noise.
constexpr int64_t kSegment = 256;
/// A suspect is this many times the root sum of squared bounds off; for errors
/// spread evenly within their bounds, over four standard deviations.
constexpr double kSuspicion = 2.5;
/// One sample is computed in each square of this size, or in each smaller tile.
constexpr int64_t kSampleCell = 32;
/// Once this many elements are known to be wrong, no more suspects are tried.
constexpr int64_t kEnoughErrors = 1 << 17;

/// One direction of Freivalds' test.
struct Projection {
  std::vector<double> signs;
  /// The products' part of each segment's sum, by batch, line and segment.
  std::vector<double> sums;
};

/// A tensor under test.
struct Trial {
  const HostTensor &observed;
  ErrorMap errors;
};

class MatmulReference : public Reference {
public:
  MatmulReference(const MatmulForm &form, const ReferenceInputs &inputs,
                  int64_t exhaustiveLimit);

  bool writes(unsigned tensor) const override {
    return tensor == form.result.tensor;
  }
  bool isExact() const override { return relativeError == 0; }
  std::string findErrors(unsigned tensor, const HostTensor &observed,
                         TileSize tile) const override;

private:
  MatrixView locate(const MatmulOperand &operand) const {
    return operand.locate(
        getCompactStrides(inputs.placements[operand.tensor].shape));
  }
  Factor gather(const MatmulOperand &operand, Loop rowLoop) const {
    return {inputs.arguments[operand.tensor], locate(operand), sizes, rowLoop,
            form.isUnsigned};
  }
  void chooseTolerance();
  Projection project(const Factor &lines, Loop lineLoop, const Factor &other,
                     Loop otherLoop) const;

  double getAddend(int64_t batch, int64_t m, int64_t n) const {
    return form.addend ? inputs.arguments[form.addend->tensor].get(
                             addendView.at(batch, m, n))
                       : form.fill;
  }
  double compute(int64_t batch, int64_t m, int64_t n) const {
    return getAddend(batch, m, n) + dot(a.getRow(batch, m), b.getRow(batch, n));
  }
  /// The bound for an element whose value is about `value`.
  double getError(int64_t batch, int64_t m, int64_t n, double value,
                  double addend) const {
    if (isExact())
      return 0;
    double partialSums = std::fabs(value) + std::fabs(addend) +
                         normShare * a.getNorm(batch, m) * b.getNorm(batch, n);
    return relativeError * partialSums + underflowError;
  }

  void testElement(Trial &trial, int64_t batch, int64_t m, int64_t n) const;
  void testAllElements(Trial &trial) const;
  void testSamples(Trial &trial, TileSize tile) const;
  void testSquare(Trial &trial, int64_t batch, int64_t rowSegment,
                  int64_t columnSegment) const;
  void testSquares(Trial &trial) const;
  bool isSuspect(double difference, double squaredBounds) const;
  std::string findErrorsOutsideWindow(const HostTensor &observed) const;

  MatmulForm form;
  ReferenceInputs inputs;
  PerLoop sizes;
  ElementType resultType;
  MatrixView resultView, addendView;
  Factor a, b;
  double relativeError = 0, underflowError = 0, normShare = 1;
  bool isExhaustive;
  Projection alongRows, alongColumns;
};

} // namespace

MatmulReference::MatmulReference(const MatmulForm &form,
                                 const ReferenceInputs &inputs,
                                 int64_t exhaustiveLimit)
    : form(form), inputs(inputs), sizes(form.getSizes(inputs.placements)),
      resultType(inputs.placements[form.result.tensor].type),
      resultView(locate(form.result)),
      addendView(form.addend ? locate(*form.addend) : MatrixView()),
      a(gather(form.a, LoopM)), b(gather(form.b, LoopN)),
      isExhaustive(countElements(sizes) <= exhaustiveLimit) {
  chooseTolerance();
  if (isExhaustive)
    return;
  alongRows = project(a, LoopM, b, LoopN);
  alongColumns = project(b, LoopN, a, LoopM);
}

void MatmulReference::chooseTolerance() {
  bool sumsAreWhole = inputs.data == DataKind::Integers &&
                      form.fill == std::trunc(form.fill) &&
                      std::fabs(form.fill) < 0x1p20;
  if (isInteger(resultType) || sumsAreWhole)
    return;
  ElementType typeA = inputs.placements[form.a.tensor].type;
  ElementType typeB = inputs.placements[form.b.tensor].type;
  bool isDouble = typeA == TILEGEMM_F64 || typeB == TILEGEMM_F64 ||
                  resultType == TILEGEMM_F64;
  Summation summation{.depth = sizes[LoopK],
                      .accumulator = isDouble ? TILEGEMM_F64 : TILEGEMM_F32,
                      .roundsToTF32 =
                          inputs.shortcuts.tf32 &&
                          (typeA == TILEGEMM_F32 || typeB == TILEGEMM_F32),
                      .hasFloat8Operands = isFloat8(typeA) || isFloat8(typeB),
                      .fastAccumulation = inputs.shortcuts.fastAccumulation};
  relativeError = getRelativeError(summation, inputs.data);
  auto depth = double(std::max<int64_t>(sizes[LoopK], 1));
  underflowError =
      isDouble ? 0 : depth * std::numeric_limits<float>::denorm_min();
  normShare = getNormShare(sizes[LoopK], inputs.data);
}

Projection MatmulReference::project(const Factor &lines, Loop lineLoop,
                                    const Factor &other, Loop otherLoop) const {
  Projection projection;
  std::mt19937 engine(otherLoop);
  for (int64_t i = 0; i < sizes[otherLoop]; ++i)
    projection.signs.push_back(engine() & 1 ? 1 : -1);
  Factor folded = other.fold(projection.signs, kSegment);

  int64_t segments = divideCeil(sizes[otherLoop], kSegment);
  int64_t numLines = sizes[LoopBatch] * sizes[lineLoop];
  projection.sums.resize(numLines * segments);
  parallelForRanges(numLines, 4, [&](int64_t begin, int64_t end) {
    for (int64_t segment = 0; segment < segments; ++segment) {
      for (int64_t i = begin; i < end; ++i) {
        int64_t batch = i / sizes[lineLoop], line = i % sizes[lineLoop];
        projection.sums[i * segments + segment] =
            dot(lines.getRow(batch, line), folded.getRow(batch, segment));
      }
    }
  });
  return projection;
}

void MatmulReference::testElement(Trial &trial, int64_t batch, int64_t m,
                                  int64_t n) const {
  double exact = compute(batch, m, n);
  if (!isAcceptable(resultType, trial.observed.get(resultView.at(batch, m, n)),
                    exact,
                    getError(batch, m, n, exact, getAddend(batch, m, n))))
    trial.errors.mark(batch, m, n);
}

void MatmulReference::testAllElements(Trial &trial) const {
  int64_t rows = sizes[LoopM];
  parallelForRanges(sizes[LoopBatch] * rows, 8,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t n = 0; n < sizes[LoopN]; ++n)
                        for (int64_t i = begin; i < end; ++i)
                          testElement(trial, i / rows, i % rows, n);
                    });
}

void MatmulReference::testSamples(Trial &trial, TileSize tile) const {
  // Cells that divide the tile leave no tile without a sample.
  auto getCell = [](int64_t tileSize) {
    int64_t cell = kSampleCell;
    while (tileSize % cell != 0)
      --cell;
    return cell;
  };
  int64_t height = getCell(tile.rows), width = getCell(tile.columns);
  int64_t bands = divideCeil(sizes[LoopM], height);
  parallelForRanges(sizes[LoopBatch] * bands, 1, [&](int64_t index, int64_t) {
    std::minstd_rand engine(index + 1);
    auto drawFrom = [&](int64_t first, int64_t count, Loop loop) {
      return first +
             int64_t(engine() >> 8) % std::min(count, sizes[loop] - first);
    };
    for (int64_t left = 0; left < sizes[LoopN]; left += width) {
      int64_t m = drawFrom(index % bands * height, height, LoopM);
      testElement(trial, index / bands, m, drawFrom(left, width, LoopN));
    }
  });
}

bool MatmulReference::isSuspect(double difference, double squaredBounds) const {
  if (isInteger(resultType))
    return roundTo(resultType, difference) != 0;
  return !std::isfinite(difference) ||
         std::fabs(difference) > kSuspicion * std::sqrt(squaredBounds);
}

/// Tests the segments of all rows and columns that cross in one square.
void MatmulReference::testSquare(Trial &trial, int64_t batch,
                                 int64_t rowSegment,
                                 int64_t columnSegment) const {
  int64_t top = rowSegment * kSegment, left = columnSegment * kSegment;
  int64_t height = std::min(kSegment, sizes[LoopM] - top);
  int64_t width = std::min(kSegment, sizes[LoopN] - left);
  auto getPrediction = [&](const Projection &projection, Loop lineLoop,
                           int64_t line, Loop otherLoop, int64_t segment) {
    int64_t segments = divideCeil(sizes[otherLoop], kSegment);
    return projection
        .sums[(batch * sizes[lineLoop] + line) * segments + segment];
  };
  auto needsMoreErrors = [&] { return trial.errors.count() < kEnoughErrors; };

  // Whole numbers below 2 / epsilon are stored exactly. Otherwise the unit in
  // the last place is, on average, about 0.7 of epsilon times the value.
  double epsilon = getEpsilon(resultType);
  double exactBelow = isExact() && epsilon > 0 ? 2 / epsilon : 0;

  double values[kSegment];
  double columnSums[kSegment] = {}, columnBounds[kSegment] = {};
  for (int64_t m = top; m < top + height; ++m) {
    decode(resultType, trial.observed.data(resultView.at(batch, m, left)),
           resultView.strides[LoopN], values, width);
    double predicted = getPrediction(alongRows, LoopM, m, LoopN, columnSegment);
    double rowSum = 0, rowBounds = 0;
    for (int64_t i = 0; i < width; ++i) {
      double value = values[i], addend = getAddend(batch, m, left + i);
      double bound = getError(batch, m, left + i, value, addend);
      if (std::fabs(value) >= exactBelow)
        bound += 0.35 * epsilon * std::fabs(value);
      rowSum += alongRows.signs[left + i] * (value - addend);
      columnSums[i] += alongColumns.signs[m] * (value - addend);
      rowBounds += bound * bound;
      columnBounds[i] += bound * bound;
      // Poison is wrong without any computing, so all of it gets reported.
      if (std::isnan(value) && std::isfinite(predicted + addend) &&
          !isFloat8(resultType))
        trial.errors.mark(batch, m, left + i);
    }
    if (isSuspect(rowSum - predicted, rowBounds) && needsMoreErrors())
      for (int64_t n = left; n < left + width; ++n)
        testElement(trial, batch, m, n);
  }

  for (int64_t i = 0; i < width; ++i) {
    double predicted =
        getPrediction(alongColumns, LoopN, left + i, LoopM, rowSegment);
    if (isSuspect(columnSums[i] - predicted, columnBounds[i]) &&
        needsMoreErrors())
      for (int64_t m = top; m < top + height; ++m)
        testElement(trial, batch, m, left + i);
  }
}

void MatmulReference::testSquares(Trial &trial) const {
  int64_t down = divideCeil(sizes[LoopM], kSegment);
  int64_t across = divideCeil(sizes[LoopN], kSegment);
  parallelForRanges(
      sizes[LoopBatch] * down * across, 1, [&](int64_t i, int64_t) {
        testSquare(trial, i / across / down, i / across % down, i % across);
      });
}

std::string
MatmulReference::findErrorsOutsideWindow(const HostTensor &observed) const {
  ArrayRef<int64_t> window = ArrayRef(sizes).drop_back();
  if (countElements(window) == observed.size())
    return "";
  HostTensor expected = inputs.arguments[form.result.tensor].clone();
  ArrayRef<int64_t> strides = ArrayRef(resultView.strides).drop_back();
  copyStrided(resultType, window, expected.data(resultView.offset), strides,
              observed.data(resultView.offset), strides);
  std::string errors = compareTensors(observed, expected, {});
  return errors.empty() ? "" : "outside the window that is written, " + errors;
}

std::string MatmulReference::findErrors(unsigned, const HostTensor &observed,
                                        TileSize tile) const {
  for (auto [axis, size] : zip_equal(form.result.axes, observed.getShape()))
    if (!axis.size && size != sizes[*axis.loop])
      return "its sizes " + formatShape(observed.getShape()) +
             " are not those of the product";

  Trial trial{observed, {sizes[LoopBatch], sizes[LoopM], sizes[LoopN]}};
  if (isExhaustive) {
    testAllElements(trial);
  } else {
    testSamples(trial, tile);
    testSquares(trial);
  }
  if (trial.errors.count() == 0)
    return findErrorsOutsideWindow(observed);

  std::string errors = trial.errors.describe(
      tile,
      [&](auto... index) {
        return ErrorMap::Element{observed.get(resultView.at(index...)),
                                 roundTo(resultType, compute(index...))};
      },
      [&](auto... index) {
        return observed.isPoison(resultView.at(index...));
      });
  return isExhaustive ? errors : "at least " + errors;
}

std::unique_ptr<Reference>
exec::createMatmulReference(const MatmulForm &form,
                            const ReferenceInputs &inputs,
                            int64_t exhaustiveLimit) {
  return std::make_unique<MatmulReference>(form, inputs, exhaustiveLimit);
}
