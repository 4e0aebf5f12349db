//===- Decode.cpp - Finds the model of each GPU instruction ---------------===//
//
// Reads the static fields of an op, and puts its operands in the order that
// Instructions.h gives. A form that has no model is refused, never ignored.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Loader/Instrumenter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::NVVM;
using namespace tilegemm::sim;

namespace {
struct Decoded {
  Semantics semantics;
  SmallVector<Value> operands = {};
  /// If present, the instruction runs only where it is true.
  Value predicate = nullptr;
};
/// Nothing, for a form with no model.
using Decoding = std::optional<Decoded>;
} // namespace

static Value orConstant(Instrumenter &instrumenter, Value value,
                        int32_t fallback) {
  return value ? value : instrumenter.getConstant(fallback);
}

//===----------------------------------------------------------------------===//
// Registers, warps and barriers
//===----------------------------------------------------------------------===//

static ShuffleMode getMode(ShflKind kind) {
  switch (kind) {
  case ShflKind::bfly:
    return ShuffleMode::Butterfly;
  case ShflKind::up:
    return ShuffleMode::Up;
  case ShflKind::down:
    return ShuffleMode::Down;
  case ShflKind::idx:
    return ShuffleMode::Index;
  }
  llvm_unreachable("unknown shuffle");
}

static Decoding decodeControl(Instrumenter &instrumenter, Operation *op) {
  auto read = [](SpecialRegister which) {
    return [=](Operation *) { return Decoded{readSpecialRegister(which)}; };
  };
  return llvm::TypeSwitch<Operation *, Decoding>(op)
      .Case<ThreadIdXOp>(read(SpecialRegister::Thread))
      .Case<LaneIdOp>(read(SpecialRegister::Lane))
      .Case<BlockIdXOp>(read(SpecialRegister::Block))
      .Case<GridDimXOp>(read(SpecialRegister::NumBlocks))
      .Case<BlockDimXOp>(read(SpecialRegister::BlockSize))
      .Case<BlockInClusterIdXOp, ClusterId>(
          read(SpecialRegister::BlockInCluster))
      .Case([](SetMaxRegisterOp op) {
        return Decoded{setMaxRegisters(op.getRegCount())};
      })
      .Case([](GriddepcontrolOp op) {
        // Launches run one after another, so none can start any sooner.
        return Decoded{op.getKind() == GridDepActionKind::wait ? waitForGrid()
                                                               : doNothing()};
      })
      .Case([](ShflOp op) {
        return Decoded{shuffle(getMode(op.getKind())), op->getOperands()};
      })
      .Case([&](ElectSyncOp op) {
        return Decoded{elect(),
                       {orConstant(instrumenter, op.getMembermask(), -1)}};
      })
      .Case([](SyncWarpOp op) { return Decoded{syncWarp(), {op.getMask()}}; })
      .Default(std::nullopt);
}

static Decoded decodeNamedBarrier(Instrumenter &instrumenter, Value id,
                                  Value count, bool waits) {
  return {
      namedBarrier(/*hasCount=*/bool(count), waits),
      {orConstant(instrumenter, id, 0), orConstant(instrumenter, count, 0)}};
}

static Decoding decodeBarrier(Instrumenter &instrumenter, Operation *op) {
  return llvm::TypeSwitch<Operation *, Decoding>(op)
      .Case([&](Barrier0Op) {
        return decodeNamedBarrier(instrumenter, nullptr, nullptr,
                                  /*waits=*/true);
      })
      .Case([&](BarrierOp op) -> Decoding {
        if (op.getReductionOp())
          return std::nullopt;
        return decodeNamedBarrier(instrumenter, op.getBarrierId(),
                                  op.getNumberOfThreads(), /*waits=*/true);
      })
      .Case([&](BarrierArriveOp op) {
        return decodeNamedBarrier(instrumenter, op.getBarrierId(),
                                  op.getNumberOfThreads(), /*waits=*/false);
      })
      .Case([](ClusterArriveOp) {
        return Decoded{clusterArrive(/*relaxed=*/false)};
      })
      .Case([](ClusterArriveRelaxedOp) {
        return Decoded{clusterArrive(/*relaxed=*/true)};
      })
      .Case([](ClusterWaitOp) { return Decoded{clusterWait()}; })
      .Case([](FenceMbarrierInitOp) { return Decoded{fenceBarrierInit()}; })
      .Case([](FenceProxyOp op) -> Decoding {
        if (op.getKind() != ProxyKind::async &&
            op.getKind() != ProxyKind::async_shared)
          return std::nullopt;
        return Decoded{fenceAsyncProxy()};
      })
      .Case([](MBarrierInitOp op) {
        return Decoded{
            mbarrierInit(), {op.getAddr(), op.getCount()}, op.getPredicate()};
      })
      .Case([&](MBarrierArriveOp op) {
        return Decoded{mbarrierArrive(op.getRelaxed()),
                       {op.getAddr(),
                        orConstant(instrumenter, op.getCount(), 1),
                        instrumenter.getConstant(0)}};
      })
      .Case([&](MBarrierArriveExpectTxOp op) {
        return Decoded{
            mbarrierArrive(op.getRelaxed()),
            {op.getAddr(), instrumenter.getConstant(1), op.getTxcount()},
            op.getPredicate()};
      })
      .Case([](MBarrierTryWaitParityOp op) {
        return Decoded{mbarrierWait(), {op.getAddr(), op.getPhase()}};
      })
      .Default(std::nullopt);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

template <typename Op>
static bool moves8x8Halves(Op op) {
  return op.getShape().getM() == 8 && op.getShape().getN() == 8 &&
         op.getEltType() == LdStMatrixEltType::B16;
}

static Decoding decodeTensorLoad(CpAsyncBulkTensorGlobalToSharedClusterOp op) {
  if (op.getMode() != TMALoadMode::TILE || op.getGroup() ||
      !op.getIm2colOffsets().empty())
    return std::nullopt;
  Value mask = op.getMulticastMask();
  SmallVector<Value> operands = {op.getDstMem(), op.getTmaDescriptor(),
                                 op.getMbar()};
  llvm::append_range(operands, op.getCoordinates());
  if (mask)
    operands.push_back(mask);
  return Decoded{loadTensor(op.getCoordinates().size(), bool(mask)), operands,
                 op.getPredicate()};
}

static Decoding decodeTensorStore(CpAsyncBulkTensorSharedCTAToGlobalOp op) {
  if (op.getMode() != TMAStoreMode::TILE)
    return std::nullopt;
  SmallVector<Value> operands = {op.getSrcMem(), op.getTmaDescriptor()};
  llvm::append_range(operands, op.getCoordinates());
  return Decoded{storeTensor(op.getCoordinates().size()), operands,
                 op.getPredicate()};
}

static Decoding decodeStoreAsync(Operation *op) {
  if (op->getNumOperands() < 3 || !op->getOperand(2).getType().isInteger())
    return std::nullopt;
  unsigned bits = op->getOperand(2).getType().getIntOrFloatBitWidth();
  return Decoded{storeAsync(op->getNumOperands() - 2, bits / 8),
                 op->getOperands()};
}

static Decoding decodeCopy(Instrumenter &instrumenter, Operation *op) {
  if (op->getName().getStringRef() == "tile.store_async")
    return decodeStoreAsync(op);
  return llvm::TypeSwitch<Operation *, Decoding>(op)
      .Case([](MapaOp op) { return Decoded{mapToBlock(), op->getOperands()}; })
      .Case([](PrefetchOp) { return Decoded{doNothing()}; })
      .Case([&](CpAsyncOp op) {
        return Decoded{
            copyAsync(op.getSize()),
            {op.getDst(), op.getSrc(),
             orConstant(instrumenter, op.getCpSize(), op.getSize())}};
      })
      .Case([](CpAsyncCommitGroupOp) { return Decoded{commitCopies()}; })
      .Case([](CpAsyncWaitGroupOp op) {
        return Decoded{waitForCopies(op.getN())};
      })
      .Case([](LdMatrixOp op) -> Decoding {
        if (!moves8x8Halves(op))
          return std::nullopt;
        return Decoded{
            loadMatrices(op.getNum(), op.getLayout() == MMALayout::col),
            op->getOperands()};
      })
      .Case([](StMatrixOp op) -> Decoding {
        if (!moves8x8Halves(op))
          return std::nullopt;
        return Decoded{storeMatrices(op.getSources().size(),
                                     op.getLayout() == MMALayout::col),
                       op->getOperands()};
      })
      .Case<CpAsyncBulkTensorGlobalToSharedClusterOp>(decodeTensorLoad)
      .Case<CpAsyncBulkTensorSharedCTAToGlobalOp>(decodeTensorStore)
      .Case(
          [](CpAsyncBulkCommitGroupOp) { return Decoded{commitBulkStores()}; })
      .Case([](CpAsyncBulkWaitGroupOp op) {
        return Decoded{
            waitForBulkStores(op.getGroup(), bool(op.getReadAttr()))};
      })
      .Default(std::nullopt);
}

//===----------------------------------------------------------------------===//
// Tensor cores
//===----------------------------------------------------------------------===//

/// Takes the name of a type in PTX.
static std::optional<Element> getElement(StringRef name) {
  return llvm::StringSwitch<std::optional<Element>>(name)
      .Case("f16", Element::F16)
      .Case("bf16", Element::BF16)
      .Case("tf32", Element::TF32)
      .Case("f64", Element::F64)
      .Case("e4m3", Element::E4M3)
      .Case("e5m2", Element::E5M2)
      .Case("s8", Element::S8)
      .Case("u8", Element::U8)
      .Default(std::nullopt);
}

static std::optional<Element> getElement(Attribute attribute) {
  auto type = dyn_cast_if_present<TypeAttr>(attribute);
  if (!type)
    return std::nullopt;
  return llvm::TypeSwitch<Type, std::optional<Element>>(type.getValue())
      .Case([](Float16Type) { return Element::F16; })
      .Case([](BFloat16Type) { return Element::BF16; })
      .Case([](FloatTF32Type) { return Element::TF32; })
      .Case([](Float64Type) { return Element::F64; })
      .Case([](IntegerType integer) -> std::optional<Element> {
        if (integer.getWidth() != 8 || integer.isSignless())
          return std::nullopt;
        return integer.isSigned() ? Element::S8 : Element::U8;
      })
      .Case([](Float8E4M3FNType) { return Element::E4M3; })
      .Case([](Float8E5M2Type) { return Element::E5M2; })
      .Default(std::nullopt);
}

static bool isAccumulator(Type type, Element element) {
  if (isInteger(element))
    return type.isInteger(32);
  return element == Element::F64 ? type.isF64() : type.isF32();
}

static Decoding decodeWarpProduct(Operation *op, Product product,
                                  TypeRange results) {
  uint32_t count = countMmaOperands(product);
  auto accumulates = [&](Type type) { return isAccumulator(type, product.a); };
  if (!count || count != op->getNumOperands() ||
      results.size() != product.m / 4 || !llvm::all_of(results, accumulates) ||
      !accumulates(op->getOperands().back().getType()))
    return std::nullopt;
  return Decoded{mma(product), op->getOperands()};
}

static Decoding decodeMma(MmaOp op) {
  auto getType = [](std::optional<MMATypes> type, ValueRange registers) {
    if (!type)
      type = MmaOp::inferOperandMMAType(registers.front().getType(),
                                        /*isAccumulator=*/false);
    return type ? getElement(stringifyMMATypes(*type)) : std::nullopt;
  };
  auto a = getType(op.getMultiplicandAPtxType(), op.getOperandA());
  auto b = getType(op.getMultiplicandBPtxType(), op.getOperandB());
  if (!a || !b || op.getLayoutA() != MMALayout::row ||
      op.getLayoutB() != MMALayout::col)
    return std::nullopt;
  MMAShapeAttr shape = op.getShapeAttr();
  Product product{uint32_t(shape.getM()),
                  uint32_t(shape.getN()),
                  uint32_t(shape.getK()),
                  *a,
                  *b,
                  op.getIntOverflowBehavior() == MMAIntOverflow::satfinite};
  return decodeWarpProduct(op, product,
                           cast<LLVM::LLVMStructType>(op.getType()).getBody());
}

/// `tile.mma_sync` and `tile.wgmma` stand for the forms that NVVM lacks. They
/// are read as unregistered ops, so the simulator needs nothing of the
/// compiler.
static Attribute getField(Operation *op, StringRef name) {
  auto properties =
      dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
  return properties && properties.contains(name) ? properties.get(name)
                                                 : op->getDiscardableAttr(name);
}

static Decoding decodeTileMma(Operation *op) {
  auto shape = dyn_cast_if_present<DenseI64ArrayAttr>(getField(op, "shape"));
  auto a = getElement(getField(op, "a_type"));
  auto b = getElement(getField(op, "b_type"));
  if (!shape || shape.size() != 3 || !a || !b)
    return std::nullopt;
  Product product{uint32_t(shape[0]), uint32_t(shape[1]), uint32_t(shape[2]),
                  *a, *b};
  return decodeWarpProduct(op, product, op->getResultTypes());
}

static Decoding decodeWgmma(WgmmaMmaAsyncOp op) {
  auto a = getElement(stringifyWGMMATypes(op.getTypeA()));
  auto b = getElement(stringifyWGMMATypes(op.getTypeB()));
  auto accumulators = cast<LLVM::LLVMStructType>(op.getInouts().getType());
  MMAShapeAttr shape = op.getShape();
  if (!a || !b || !isAccumulator(accumulators.getBody().front(), *a) ||
      accumulators != op->getResult(0).getType())
    return std::nullopt;
  // A row-major A and a column-major B are K-major, and print no transpose.
  Wgmma fields{{uint32_t(shape.getM()), uint32_t(shape.getN()),
                uint32_t(shape.getK()), *a, *b,
                op.getSatfinite() == MMAIntOverflow::satfinite},
               /*transposeA=*/op.getLayoutA() == MMALayout::col,
               /*transposeB=*/op.getLayoutB() == MMALayout::row,
               /*negates=*/op.getScaleA() != op.getScaleB(),
               /*accumulates=*/op.getScaleD() == WGMMAScaleOut::one};
  return Decoded{wgmma(fields),
                 {op.getInouts(), op.getDescriptorA(), op.getDescriptorB()}};
}

static Decoding decodeTileWgmma(Operation *op) {
  auto a = getElement(getField(op, "a_type"));
  auto b = getElement(getField(op, "b_type"));
  if (!a || !b || op->getNumOperands() != 6 || op->getNumResults() != 1)
    return std::nullopt;
  auto sums = dyn_cast<LLVM::LLVMStructType>(op->getResult(0).getType());
  if (!sums || sums.getBody().empty() ||
      !isAccumulator(sums.getBody().front(), *a))
    return std::nullopt;
  Wgmma fields{
      {64, uint32_t(2 * sums.getBody().size()), 32 / getBytes(*a), *a, *b},
      /*transposeA=*/false,
      /*transposeB=*/bool(getField(op, "transposed")),
      /*negates=*/false,
      /*accumulates=*/!getField(op, "overwrite"),
      /*aInRegisters=*/true};
  return Decoded{wgmma(fields), op->getOperands()};
}

static Decoding decodeProduct(Instrumenter &, Operation *op) {
  if (op->getName().getStringRef() == "tile.mma_sync")
    return decodeTileMma(op);
  if (op->getName().getStringRef() == "tile.wgmma")
    return decodeTileWgmma(op);
  return llvm::TypeSwitch<Operation *, Decoding>(op)
      .Case<MmaOp>(decodeMma)
      .Case([](DotAccumulate4WayOp op) {
        return Decoded{dp4a(op.getAType() == DotAccumulateType::SIGNED,
                            op.getBType() == DotAccumulateType::SIGNED),
                       op->getOperands()};
      })
      .Case<WgmmaMmaAsyncOp>(decodeWgmma)
      .Case([](WgmmaFenceAlignedOp) { return Decoded{fenceWgmma()}; })
      .Case([](WgmmaGroupSyncAlignedOp) { return Decoded{commitWgmmas()}; })
      .Case([](WgmmaWaitGroupSyncOp op) {
        return Decoded{waitForWgmmas(op.getGroup())};
      })
      .Default(std::nullopt);
}

LogicalResult tilegemm::sim::decodeInstruction(Instrumenter &instrumenter,
                                               Operation *op) {
  for (auto decode :
       {decodeControl, decodeBarrier, decodeCopy, decodeProduct}) {
    Decoding decoded = decode(instrumenter, op);
    if (!decoded)
      continue;
    auto &[semantics, operands, predicate] = *decoded;
    if (predicate) {
      semantics = predicated(operands.size(), std::move(semantics));
      operands.push_back(predicate);
    }
    instrumenter.replace(op, std::move(semantics), operands);
    return success();
  }
  return op->emitError("cannot simulate '") << op->getName() << "'";
}
