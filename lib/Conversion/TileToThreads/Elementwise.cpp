//===- Elementwise.cpp - Ops on registers ---------------------------------===//

#include "Conversion/TileToThreads/ThreadBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static Replacements lowerFill(ThreadBuilder &b, FillOp op, Adaptor<FillOp>) {
  Value value =
      b.bitcast(op.getValue(), getStorageType(op.getValue().getType()));
  SmallVector<Value> one(getValuesPerRegister(op.getType()), value);
  return {SmallVector<Value>(getRegisterTypes(op.getType()).size(),
                             b.pack(one, op.getType()).front())};
}

static Replacements lowerIota(ThreadBuilder &b, IotaOp op, Adaptor<IotaOp>) {
  auto dim = static_cast<int>(op.getDim());
  Fragment fragment = getFragment(op.getType());
  Int first = Int(b, op.getStart()).toI32() +
              b.evaluate(fragment.threads(), b.getThread(), dim);
  SmallVector<Value> values;
  for (int64_t index : llvm::seq(fragment.values().size()))
    values.push_back(first + coordinate(fragment.values()(index), dim));
  return {values};
}

static bool extendsBF16(Operation *op) {
  return isa<arith::ExtFOp>(op) && op->getOperand(0).getType().isBF16() &&
         op->getResult(0).getType().isF32();
}

/// Whether `op` can work on two elements that share a register.
static bool hasPairedForm(Operation *op) {
  return extendsBF16(op) ||
         (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
              arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
              arith::MinNumFOp, arith::TruncFOp, math::AbsFOp>(op) &&
          op->getResult(0).getType().isFloat(16) &&
          !op->getOperand(0).getType().isF64());
}

/// Hides where `pair` comes from. LLVM would split a truncation whose halves
/// are used apart. Single conversions to bf16 are slow, and ptxas joins those
/// to f16 again, but above the wait for the wgmma that they read.
static Value keepTogether(ThreadBuilder &b, Value pair) {
  Value bits = b.bitcast(pair, b.getI32Type());
  auto same = LLVM::InlineAsmOp::create(
      b, bits.getType(), bits, "", "=r,0", /*has_side_effects=*/false,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
  return b.bitcast(same.getRes(), pair.getType());
}

/// One instruction for each half, where LLVM takes two for the upper.
static SmallVector<Value> extendBF16Pair(ThreadBuilder &b, Value pair) {
  Int bits(b, b.bitcast(pair, b.getI32Type()));
  return {b.bitcast(bits << 16, b.getF32Type()),
          b.bitcast(bits & -0x10000, b.getF32Type())};
}

static void cloneForPair(ThreadBuilder &b, Operation *op,
                         MutableArrayRef<IRMapping> pair) {
  auto twoOf = [](Value value) { return VectorType::get(2, value.getType()); };
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return b.createOrFold<vector::FromElementsOp>(
        twoOf(operand), ValueRange{pair[0].lookupOrDefault(operand),
                                   pair[1].lookupOrDefault(operand)});
  });
  Value result = op->getResult(0);
  SmallVector<Value> halves;
  if (extendsBF16(op)) {
    halves = extendBF16Pair(b, operands.front());
  } else {
    Value both = clone(b, op, twoOf(result), operands)->getResult(0);
    if (isa<arith::TruncFOp>(op) &&
        !llvm::all_of(op->getUsers(), llvm::IsaPred<YieldOp>))
      both = keepTogether(b, both);
    halves = b.unpack(both);
  }
  for (auto [mapping, half] : llvm::zip_equal(pair, halves))
    mapping.map(result, half);
}

static void cloneForOne(ThreadBuilder &b, Operation *op, IRMapping &mapping) {
  Operation *copy = b.clone(*op, mapping);
  if (!isa<arith::DivSIOp, arith::DivUIOp, arith::CeilDivSIOp,
           arith::CeilDivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
           arith::RemUIOp>(op))
    return;
  // Past a matrix's edge a divisor is 0, which must not make the rest
  // undefined.
  ImplicitLocOpBuilder before(op->getLoc(), copy);
  Int divisor(before, copy->getOperand(1));
  copy->setOperand(1, divisor | divisor.equals(0).to(op->getResultTypes()[0]));
}

static Replacements lowerMap(ThreadBuilder &b, MapOp op,
                             Adaptor<MapOp> adaptor) {
  Replacements inputs, results(op.getNumResults());
  for (ValueRange registers : adaptor.getInputs())
    inputs.push_back(b.unpack(registers));

  Block &body = *op.getBody();
  size_t count = inputs.front().size(), together = count % 2 == 0 ? 2 : 1;
  for (size_t first = 0; first < count; first += together) {
    SmallVector<IRMapping, 2> elements(together);
    for (auto [i, mapping] : llvm::enumerate(elements))
      for (auto [argument, values] :
           llvm::zip_equal(body.getArguments(), inputs))
        mapping.map(argument, b.bitcast(values[first + i], argument.getType()));
    for (Operation &scalarOp : body.without_terminator()) {
      if (together == 2 && hasPairedForm(&scalarOp))
        cloneForPair(b, &scalarOp, elements);
      else
        for (IRMapping &mapping : elements)
          cloneForOne(b, &scalarOp, mapping);
    }
    for (IRMapping &mapping : elements)
      for (auto [yielded, values] :
           llvm::zip_equal(body.getTerminator()->getOperands(), results))
        values.push_back(b.bitcast(mapping.lookupOrDefault(yielded),
                                   getStorageType(yielded.getType())));
  }
  for (auto [values, type] : llvm::zip_equal(results, op.getResultTypes()))
    values = b.pack(values, type);
  return results;
}

static Replacements lowerSlice(ThreadBuilder &b, SliceOp op,
                               Adaptor<SliceOp> adaptor) {
  // Only the registers of the window are unpacked for good; the rest is dead.
  auto source = b.byPosition(op.getSource().getType(), adaptor.getSource());
  int64_t corner = position(op.getOffsets()[0], op.getOffsets()[1]);
  Layout part = getFragment(op.getType()).values();
  SmallVector<Value> values;
  for (int64_t index : llvm::seq(part.size()))
    values.push_back(source.at(corner + part(index)));
  return {b.pack(values, op.getType())};
}

static Replacements lowerStack(ThreadBuilder &b, StackOp op,
                               Adaptor<StackOp> adaptor) {
  Type type = op.getParts().front().getType();
  auto parts = llvm::map_to_vector(adaptor.getParts(), [&](ValueRange part) {
    return b.byPosition(type, part);
  });
  int64_t rows = getTileShape(type)[0];
  Layout whole = getFragment(op.getType()).values();
  SmallVector<Value> values;
  for (int64_t index : llvm::seq(whole.size())) {
    int64_t part = coordinate(whole(index), 0) / rows;
    values.push_back(parts[part].at(whole(index) - position(part * rows, 0)));
  }
  return {b.pack(values, op.getType())};
}

static Value combine(ThreadBuilder &b, ReduceKind kind, Value lhs, Value rhs) {
  if (lhs.getType().isInteger())
    return kind == ReduceKind::Add ? Value(arith::AddIOp::create(b, lhs, rhs))
                                   : arith::MaxSIOp::create(b, lhs, rhs);
  return kind == ReduceKind::Add ? Value(arith::AddFOp::create(b, lhs, rhs))
                                 : arith::MaximumFOp::create(b, lhs, rhs);
}

static Replacements lowerReduce(ThreadBuilder &b, ReduceOp op,
                                Adaptor<ReduceOp> adaptor) {
  auto dim = static_cast<int>(op.getDim());
  Fragment source = getFragment(op.getSource().getType());

  // First each thread combines its own values, which keep their order.
  llvm::MapVector<int64_t, Value> partials;
  for (auto [index, value] : llvm::enumerate(adaptor.getSource())) {
    int64_t at = source.values()(static_cast<int64_t>(index));
    Value &partial = partials[coordinate(at, 1 - dim)];
    partial = partial ? combine(b, op.getKind(), partial, value) : value;
  }
  // Then lanes exchange over every bit of their number that moves along `dim`.
  Value allLanes = b.i32(-1), lastLane = b.i32(kWarpThreads - 1);
  for (int64_t bit = 1; bit < kWarpThreads; bit *= 2) {
    if (coordinate(source.threads()(bit), dim) == 0)
      continue;
    for (Value &partial : llvm::make_second_range(partials))
      partial = combine(b, op.getKind(), partial,
                        NVVM::ShflOp::create(b, partial.getType(), allLanes,
                                             partial, b.i32(bit), lastLane,
                                             NVVM::ShflKind::bfly, UnitAttr()));
  }
  return {llvm::to_vector(llvm::make_second_range(partials))};
}

void tile::populateElementwisePatterns(ThreadPatterns &patterns) {
  patterns.add<FillOp>(lowerFill);
  patterns.add<IotaOp>(lowerIota);
  patterns.add<MapOp>(lowerMap);
  patterns.add<SliceOp>(lowerSlice);
  patterns.add<StackOp>(lowerStack);
  patterns.add<ReduceOp>(lowerReduce);
}
