//===- Guards.cpp - Host code that cannot trap or hang --------------------===//
//
//   %q = arith.divui %m, %n
//
//   cf.assert (%n != 0)
//   %q = arith.divui %m, (%n != 0 ? %n : 1)
//
// An entry runs on after a failure, so the assertion alone would not do.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/Guards.h"

#include "Conversion/PassDetail.h"
#include "Dialect/Tile/Transforms/Names.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Asserts that `operand` is `valid`, and puts 1 in its place if not.
static void require(ImplicitLocOpBuilder &b, OpOperand &operand, Int valid,
                    StringRef message) {
  if (matchPattern(Value(valid), m_One()))
    return;
  cf::AssertOp::create(b, valid, message);
  operand.set(valid.select(Int(b, operand.get()), 1));
}

static void guardDivision(ImplicitLocOpBuilder &b, Operation *op,
                          bool isSigned) {
  auto differs = [&](Value value, Int::Operand other) {
    return Int(b, value).compare(arith::CmpIPredicate::ne, other);
  };
  OpOperand &divisor = op->getOpOperand(1);
  require(b, divisor, differs(divisor.get(), 0),
          "the function divides by zero");
  if (!isSigned)
    return;
  Type type = divisor.get().getType();
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  Value lowest = arith::ConstantOp::create(
      b, b.getIntegerAttr(type, APInt::getSignedMinValue(width)));
  require(b, divisor,
          differs(op->getOperand(0), lowest) | differs(divisor.get(), -1),
          "a division in the function overflows");
}

void tile::guardArithmetic(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateAffineToStdConversionPatterns(patterns);
  walkAndApplyPatterns(module, std::move(patterns));

  module.walk([](Operation *op) {
    using namespace arith;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (isa<DivUIOp, RemUIOp, CeilDivUIOp>(op))
      guardDivision(b, op, /*isSigned=*/false);
    else if (isa<DivSIOp, RemSIOp, CeilDivSIOp, FloorDivSIOp>(op))
      guardDivision(b, op, /*isSigned=*/true);
    else if (auto loop = dyn_cast<scf::ForOp>(op))
      require(b, loop.getStepMutable(),
              Int(b, loop.getStep()).compare(CmpIPredicate::sgt, 0),
              "the step of a loop must be positive");
  });
}

/// Makes the check an assertion, while the arguments can still be named.
static void expand(RequireAlignedOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value matrix = op.getMatrix();
  // An empty matrix has no element that could be misaligned.
  Int acceptable(b, IsAlignedOp::create(b, matrix, op.getDim()));
  for (int64_t dim : llvm::seq(op.getType().getRank()))
    acceptable = acceptable | getSize(b, matrix, dim).equals(0);
  cf::AssertOp::create(b, acceptable,
                       describeMatrix(matrix) +
                           " must have contiguous lines whose address, length "
                           "and strides are multiples of 16 bytes");
  op.replaceAllUsesWith(matrix);
  op.erase();
}

void tile::assertAlignment(ModuleOp module) { module.walk(expand); }
