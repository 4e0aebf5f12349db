//===- Guard.cpp - Guards the ops of the LLVM dialect ---------------------===//
//
// These ops run on the host as they are, once their addresses are translated
// and whatever could crash the host is checked.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Loader/Instrumenter.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm::sim;
using Space = NVVM::NVVMMemorySpace;

static Space getSpace(Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  return pointer ? Space(pointer.getAddressSpace()) : Space::Generic;
}

static bool isShared(Type type) {
  return llvm::is_contained({Space::Shared, Space::SharedCluster},
                            getSpace(type));
}

static bool isDevicePointer(Type type) {
  return isShared(type) || getSpace(type) == Space::Global;
}

static LogicalResult refuse(Operation *op, const Twine &what) {
  return op->emitError("cannot simulate ") << what;
}

template <typename Op>
static LogicalResult guardAccess(Instrumenter &instrumenter, Op op,
                                 OpOperand &address, Type type,
                                 MemoryAccess::Kind kind) {
  Type pointer = address.get().getType();
  if (!isDevicePointer(pointer))
    return success();
  DataLayout layout;
  uint32_t bytes = layout.getTypeSize(type);
  // Without an alignment, the GPU's back end assumes the natural one.
  uint32_t natural = type.isIntOrFloat() || isa<VectorType>(type)
                         ? llvm::PowerOf2Ceil(bytes)
                         : layout.getTypeABIAlignment(type);
  MemoryAccess access{kind, isShared(pointer),
                      op.getVolatile_() ||
                          op.getOrdering() != LLVM::AtomicOrdering::not_atomic,
                      bytes, uint32_t(op.getAlignment().value_or(natural))};
  address.set(
      instrumenter.call(op, accessMemory(access), address.get(), pointer)[0]);
  // The host's copy of shared memory is less aligned than its addresses.
  op.setAlignment(std::min({access.alignment, natural, 8u}));
  return success();
}

static LogicalResult replaceAddressOf(Instrumenter &instrumenter,
                                      LLVM::AddressOfOp op) {
  SymbolTableCollection symbols;
  LLVM::GlobalOp global = op.getGlobal(symbols);
  auto array =
      global ? dyn_cast<LLVM::LLVMArrayType>(global.getType()) : nullptr;
  if (!isShared(op.getType()) || !array || array.getNumElements())
    return refuse(op, "a global other than dynamic shared memory");
  op.replaceAllUsesWith(
      LLVM::IntToPtrOp::create(instrumenter.builder, op.getLoc(), op.getType(),
                               instrumenter.getConstant(kSharedBase))
          .getResult());
  op.erase();
  return success();
}

/// The only assembly with a model is the empty one that pins a register.
static LogicalResult replaceAssembly(LLVM::InlineAsmOp op) {
  if (!op.getAsmString().empty() || op->getNumOperands() != 1 ||
      op->getNumResults() != 1 || !op.getConstraints().ends_with(",0") ||
      op->getOperand(0).getType() != op->getResult(0).getType())
    return refuse(op, "inline assembly \"" + op.getAsmString() + "\"");
  op->replaceAllUsesWith(op->getOperands());
  op.erase();
  return success();
}

/// Moves `op` to the entry, so that the stack frame has a fixed size.
static LogicalResult hoistAlloca(Instrumenter &instrumenter,
                                 LLVM::AllocaOp op) {
  APInt count;
  if (!matchPattern(op.getArraySize(), m_ConstantInt(&count)))
    return refuse(op, "an alloca of dynamic size");
  Block &entry = instrumenter.kernel.front();
  op->moveBefore(&entry, entry.begin());
  instrumenter.builder.setInsertionPoint(op);
  op.getArraySizeMutable().assign(
      instrumenter.getConstant(count.getZExtValue()));
  return success();
}

/// The least integer over -1 wraps on a GPU, as if over 1, but traps the host.
static void avoidOverflow(OpBuilder &builder, Operation *division) {
  ImplicitLocOpBuilder b(division->getLoc(), builder);
  Value dividend = division->getOperand(0), divisor = division->getOperand(1);
  unsigned bits = divisor.getType().getIntOrFloatBitWidth();
  auto constant = [&](const APInt &value) -> Value {
    return LLVM::ConstantOp::create(b, divisor.getType(), value);
  };
  auto equals = [&](Value lhs, const APInt &rhs) -> Value {
    return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, lhs, constant(rhs));
  };
  Value isLeast = equals(dividend, APInt::getSignedMinValue(bits));
  Value overflows =
      LLVM::AndOp::create(b, isLeast, equals(divisor, APInt::getAllOnes(bits)));
  division->setOperand(1, LLVM::SelectOp::create(
                              b, overflows, constant(APInt(bits, 1)), divisor));
}

static LogicalResult guardDivision(Instrumenter &instrumenter, Operation *op) {
  Value divisor = op->getOperand(1);
  if (isa<LLVM::SDivOp, LLVM::SRemOp>(op) && divisor.getType().isInteger())
    avoidOverflow(instrumenter.builder, op);
  if (matchPattern(divisor, m_NonZero()))
    return success();
  OpBuilder &builder = instrumenter.builder;
  auto check = [&](Value scalar) {
    if (scalar.getType().getIntOrFloatBitWidth() < 64)
      scalar = LLVM::ZExtOp::create(builder, op->getLoc(), builder.getI64Type(),
                                    scalar);
    instrumenter.call(op, checkDivisor(), scalar);
  };
  if (auto vector = dyn_cast<VectorType>(divisor.getType()))
    for (int64_t i = 0; i < vector.getNumElements(); ++i)
      check(LLVM::ExtractElementOp::create(builder, op->getLoc(), divisor,
                                           instrumenter.getConstant(i)));
  else
    check(divisor);
  return success();
}

LogicalResult tilegemm::sim::guardLLVMOp(Instrumenter &instrumenter,
                                         Operation *op) {
  using Kind = MemoryAccess::Kind;
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LLVM::LoadOp load) {
        return guardAccess(instrumenter, load, load.getAddrMutable(),
                           load.getType(), Kind::Load);
      })
      .Case([&](LLVM::StoreOp store) {
        return guardAccess(instrumenter, store, store.getAddrMutable(),
                           store.getValue().getType(), Kind::Store);
      })
      .Case([&](LLVM::AtomicRMWOp update) {
        return guardAccess(instrumenter, update, update.getPtrMutable(),
                           update.getType(), Kind::Update);
      })
      .Case([&](LLVM::AddressOfOp address) {
        return replaceAddressOf(instrumenter, address);
      })
      .Case(
          [&](LLVM::InlineAsmOp assembly) { return replaceAssembly(assembly); })
      .Case([&](LLVM::AllocaOp alloca) {
        return hoistAlloca(instrumenter, alloca);
      })
      .Case<LLVM::UDivOp, LLVM::SDivOp, LLVM::URemOp, LLVM::SRemOp>(
          [&](Operation *) { return guardDivision(instrumenter, op); })
      .Case<LLVM::Trap, LLVM::UnreachableOp>([&](Operation *) {
        instrumenter.call(op, trap());
        return success();
      })
      .Case([&](LLVM::AddrSpaceCastOp cast) {
        // Accesses are checked by the address space of their pointer.
        Type from = cast.getArg().getType(), to = cast.getType();
        if (isShared(from) != isShared(to) ||
            (isDevicePointer(from) && !isDevicePointer(to)))
          return refuse(op, "a generic pointer to shared or global memory");
        return success();
      })
      .Case<LLVM::CallOp, LLVM::CallIntrinsicOp>(
          [&](Operation *) { return decodeMathCall(instrumenter, op); })
      .Default([&](Operation *) {
        if (!isMemoryEffectFree(op) &&
            llvm::any_of(op->getOperandTypes(), isDevicePointer))
          return refuse(op, "'" + op->getName().getStringRef() + "'");
        return success();
      });
}
