//===- BuildGemm.cpp - A contraction as tile.gemm -------------------------===//

#include "Conversion/LinalgToTile/BuildGemm.h"

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilegemm::tile;

Value tilegemm::tile::permute(ImplicitLocOpBuilder &b, Value memref,
                              ArrayRef<unsigned> order) {
  AffineMap map = AffineMap::getPermutationMap(order, b.getContext());
  if (map.isIdentity())
    return memref;
  return memref::TransposeOp::create(b, memref, AffineMapAttr::get(map));
}

/// Whether the casts keep every value, so that the product can skip them.
static bool onlyExtends(const Contraction::Operand &operand) {
  return llvm::all_of(operand.casts, llvm::IsaPred<arith::ExtFOp>) ||
         llvm::all_of(operand.casts, llvm::IsaPred<arith::ExtSIOp>) ||
         llvm::all_of(operand.casts, llvm::IsaPred<arith::ExtUIOp>);
}

static bool isUnsigned(const Contraction::Operand &operand) {
  return !operand.casts.empty() && isa<arith::ExtUIOp>(operand.casts.front());
}

/// A copy of `matrix` to which the casts have been applied.
static Value applyCasts(ImplicitLocOpBuilder &b, Value matrix,
                        ArrayRef<Operation *> casts) {
  if (casts.empty())
    return matrix;
  return buildWorkspaceCopy(b, matrix, guessContiguousDim(matrix),
                            /*pad=*/false, casts.back()->getResult(0).getType(),
                            [&](ImplicitLocOpBuilder &b, Value element) {
                              for (Operation *cast : casts) {
                                Operation *clone = b.clone(*cast);
                                clone->setOperand(0, element);
                                element = clone->getResult(0);
                              }
                              return element;
                            });
}

/// Extends or truncates between two floats, or between two integers.
static Value resize(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  bool widens =
      value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  if (type.isInteger())
    return widens ? Value(arith::ExtSIOp::create(b, type, value))
                  : arith::TruncIOp::create(b, type, value);
  return widens ? Value(arith::ExtFOp::create(b, type, value))
                : arith::TruncFOp::create(b, type, value);
}

/// Adds the initial value in the type of the sums, and rounds once.
static void buildEpilogue(ImplicitLocOpBuilder &b, GemmOp gemm, Type sumType,
                          Type resultType, const GemmBuffers &buffers) {
  OpBuilder::InsertionGuard guard(b);
  // An empty sum leaves the initial value as it is, even -0, which adding +0
  // would not.
  bool addsInitial = buffers.initial &&
                     !matchPattern(buffers.initial, m_PosZeroFloat()) &&
                     !matchPattern(buffers.initial, m_Zero());
  int64_t depth = gemm.getA().getType().getShape().back();
  Value isEmpty;
  if (addsInitial && sumType.isFloat() &&
      (depth == 0 || ShapedType::isDynamic(depth))) {
    b.setInsertionPoint(gemm);
    isEmpty = getSize(b, gemm.getA(), -1).equals(0);
  }

  Block *body = b.createBlock(&gemm.getEpilogue());
  Value value = body->addArgument(sumType, b.getLoc());
  Value initial = gemm.getInputs().empty()
                      ? buffers.initial
                      : body->addArgument(resultType, b.getLoc());
  if (addsInitial) {
    Value addend = resize(b, initial, sumType);
    value = sumType.isInteger() ? Value(arith::AddIOp::create(b, value, addend))
                                : arith::AddFOp::create(b, value, addend);
  }
  value = resize(b, value, resultType);
  if (isEmpty)
    value = b.createOrFold<arith::SelectOp>(isEmpty, initial, value);

  if (Block *fused = buffers.epilogue) {
    IRMapping mapping;
    mapping.map(fused->getArgument(0), value);
    for (Operation &op : fused->without_terminator())
      b.clone(op, mapping);
    value = mapping.lookupOrDefault(fused->getTerminator()->getOperand(0));
  }
  YieldOp::create(b, value);
}

LogicalResult tilegemm::tile::buildGemm(ImplicitLocOpBuilder &b,
                                        const Contraction &contraction,
                                        const GemmBuffers &buffers) {
  for (Value matrix : {buffers.a, buffers.b, buffers.result}) {
    if (Type element = getElementTypeOrSelf(matrix); !isElementType(element))
      return b.emitError("unsupported element type ")
             << element << "; the types are f16, bf16, f32, f64, f8E4M3FN, "
             << "f8E5M2, i8, i16, i32 and i64";
    if (!isMatrixType(matrix.getType()))
      return b.emitError("unsupported type ")
             << matrix.getType() << "; a matrix is strided, has at most three "
             << "batch dimensions, and has no memory space";
  }
  Value lhs = permute(b, buffers.a, contraction.a.order);
  Value rhs = permute(b, buffers.b, contraction.b.order);

  // Operands are multiplied as they are if that gives the sums that the IR
  // names, or wider ones. Otherwise they are cast first.
  Type resultType = getElementTypeOrSelf(contraction.result.value);
  Type sumType =
      getSumType(getElementTypeOrSelf(lhs), getElementTypeOrSelf(rhs));
  bool direct = sumType && onlyExtends(contraction.a) &&
                onlyExtends(contraction.b) &&
                getElementBytes(sumType) >= getElementBytes(resultType);
  if (!direct) {
    sumType = getSumType(resultType, resultType);
    if (!sumType)
      return b.emitError("unsupported product of ")
             << getElementTypeOrSelf(lhs) << " and "
             << getElementTypeOrSelf(rhs) << " in " << resultType
             << "; integer operands are i8, with sums of at most 32 bits";
    for (Value operand : {lhs, rhs})
      RequireDisjointOp::create(b, buffers.result, operand, /*or_same=*/false);
    lhs = applyCasts(b, lhs, contraction.a.casts);
    rhs = applyCasts(b, rhs, contraction.b.casts);
  }

  Value result = permute(b, buffers.result, contraction.result.order);
  SmallVector<Value> inputs;
  if (buffers.initial == buffers.result)
    inputs.push_back(result);
  else if (buffers.initial && isa<MemRefType>(buffers.initial.getType()))
    inputs.push_back(permute(b, buffers.initial, contraction.result.order));
  auto gemm = GemmOp::create(b, lhs, rhs, inputs, result, ScheduleAttr(),
                             direct && isUnsigned(contraction.a),
                             direct && isUnsigned(contraction.b));
  buildEpilogue(b, gemm, sumType, resultType, buffers);
  return success();
}
