//===- HostCalls.cpp - Handing control to the host ------------------------===//
//
// A linalg op moves into a function of its own, where upstream lowers it to
// loops, and the caller gives their bounds. In its place stands
//
//   %frame = call @tilegemm_get_frame(%nest)
//   llvm.store ...   // That function, and each value that the op uses.
//   call @tilegemm_defer_nest()
//
//===----------------------------------------------------------------------===//

#include "Execution/HostCalls.h"

#include "Execution/DescribeNest.h"
#include "Execution/FunctionInfo.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/RegionUtils.h"

#include <bit>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

//===----------------------------------------------------------------------===//
// The host's functions
//===----------------------------------------------------------------------===//

static constexpr StringLiteral kGetGlobal = "tilegemm_get_global",
                               kRequire = "tilegemm_require",
                               kTouch = "tilegemm_touch",
                               kGetFrame = "tilegemm_get_frame",
                               kDeferNest = "tilegemm_defer_nest",
                               kDecode = "tilegemm_decode_float8",
                               kEncode = "tilegemm_encode_float8";

/// A trace keeps its buffers to the end.
static void deallocate(void *) {}

static double decodeFloat8(int64_t type, int64_t bits) {
  auto byte = std::byte(bits);
  double value;
  decode(ElementType(type), &byte, 1, &value, 1);
  return value;
}

static int64_t encodeFloat8(int64_t type, double value) {
  std::byte byte;
  encode(ElementType(type), &value, &byte, 1);
  return int64_t(byte);
}

/// Older libgcc lacks the conversions to bf16, which LLVM expects in the low
/// half of a float register.
template <typename Float>
static float truncateToBF16(Float value) {
  double wide = value;
  uint16_t bits;
  encode(TILEGEMM_BF16, &wide, reinterpret_cast<std::byte *>(&bits), 1);
  return std::bit_cast<float>(uint32_t(bits));
}

SmallVector<JitSymbol> exec::getHostSymbols() {
  return {{kGetGlobal, &callbacks::getGlobal},
          {kRequire, &callbacks::require},
          {kTouch, &callbacks::touch},
          {kGetFrame, &callbacks::getFrame},
          {kDeferNest, &callbacks::deferNest},
          {kDecode, &decodeFloat8},
          {kEncode, &encodeFloat8},
          {"_mlir_memref_to_llvm_alloc", &callbacks::allocate},
          {"_mlir_memref_to_llvm_free", &deallocate},
          {"__truncsfbf2", &truncateToBF16<float>},
          {"__truncdfbf2", &truncateToBF16<double>}};
}

static Value callHost(ImplicitLocOpBuilder &b, ModuleOp module, StringRef name,
                      ValueRange operands, TypeRange results = {}) {
  auto callee = module.lookupSymbol<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(b.getLoc(), name,
                                  b.getFunctionType(operands, results));
    callee.setPrivate();
    module.getBody()->push_front(callee);
  }
  auto call = func::CallOp::create(b, callee, operands);
  return results.empty() ? Value() : call.getResult(0);
}

static Value createWord(ImplicitLocOpBuilder &b, int64_t value) {
  return arith::ConstantIntOp::create(b, value, 64);
}

static Value toWord(ImplicitLocOpBuilder &b, Value integer) {
  if (integer.getType().isIndex())
    return arith::IndexCastOp::create(b, b.getI64Type(), integer);
  return convertScalarToDtype(b, b.getLoc(), integer, b.getI64Type(),
                              /*isUnsignedCast=*/false);
}

void exec::replaceFloat8Conversions(ModuleOp module) {
  auto isByte = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  module.walk([&](Operation *op) {
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op))
      return;
    Value value = op->getOperand(0);
    Type from = value.getType(), to = op->getResult(0).getType();
    if (!isByte(from) && !isByte(to))
      return;
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Type i8 = b.getI8Type(), f64 = b.getF64Type();
    Value type = createWord(b, *getElementType(isByte(from) ? from : to));
    if (isByte(from)) {
      value = toWord(b, arith::BitcastOp::create(b, i8, value));
      value = callHost(b, module, kDecode, {type, value}, f64);
      if (to != f64)
        value = arith::TruncFOp::create(b, to, value);
    } else {
      if (from != f64)
        value = arith::ExtFOp::create(b, f64, value);
      value = callHost(b, module, kEncode, {type, value}, b.getI64Type());
      value = arith::BitcastOp::create(b, to,
                                       arith::TruncIOp::create(b, i8, value));
    }
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  });
}

//===----------------------------------------------------------------------===//
// Words
//===----------------------------------------------------------------------===//

namespace {

/// Reads or writes consecutive values at a pointer to words.
class Cursor {
public:
  Cursor(ImplicitLocOpBuilder &b, const LLVMTypeConverter &types, Value base)
      : b(b), types(types), base(base) {}

  size_t getWord() const { return word; }
  Value read(Type type) {
    Value address = advance(type);
    return cast(LLVM::LoadOp::create(b, types.convertType(type), address),
                type);
  }
  void write(Value value) {
    Value address = advance(value.getType());
    LLVM::StoreOp::create(b, cast(value, types.convertType(value.getType())),
                          address);
  }

private:
  Value advance(Type type) {
    Value address = LLVM::GEPOp::create(b, base.getType(), b.getI64Type(), base,
                                        ArrayRef<LLVM::GEPArg>{int32_t(word)});
    auto memref = dyn_cast<MemRefType>(type);
    word += memref ? countDescriptorWords(memref.getRank()) : 1;
    return address;
  }
  Value cast(Value value, Type type) {
    return value.getType() == type
               ? value
               : UnrealizedConversionCastOp::create(b, type, value)
                     .getResult(0);
  }

  ImplicitLocOpBuilder &b;
  const LLVMTypeConverter &types;
  Value base;
  size_t word = 0;
};

class Inserter {
public:
  Inserter(ModuleOp module, LoopProgram &program)
      : module(module), program(program), types(module.getContext()),
        pointer(LLVM::LLVMPointerType::get(module.getContext())) {}

  LogicalResult replaceGlobals();
  void announceAccesses();
  LogicalResult deferNest(linalg::GenericOp op, std::optional<Nest::Sum> sum);
  void replaceAssertion(cf::AssertOp op);
  void createEntry(func::FuncOp function);

private:
  func::FuncOp createFunction(ImplicitLocOpBuilder &b, StringRef name,
                              size_t numPointers);
  void logScalars(linalg::GenericOp op, const Nest &nest,
                  ArrayRef<Value> scalars, ArrayRef<Value> begin, Value log);
  FailureOr<func::FuncOp> outline(linalg::GenericOp op,
                                  const NestDescription &description,
                                  ArrayRef<Value> captures);

  ModuleOp module;
  LoopProgram &program;
  LLVMTypeConverter types;
  Type pointer;
  /// By their text, since layers repeat.
  llvm::StringMap<func::FuncOp> nestFunctions;
};

} // namespace

/// Leaves `b` in the body of the new function, which is in no module yet.
func::FuncOp Inserter::createFunction(ImplicitLocOpBuilder &b, StringRef name,
                                      size_t numPointers) {
  auto function = func::FuncOp::create(
      b.getLoc(), name,
      b.getFunctionType(SmallVector<Type>(numPointers, pointer), {}));
  b.setInsertionPointToEnd(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
  return function;
}

void Inserter::createEntry(func::FuncOp function) {
  ImplicitLocOpBuilder b(function.getLoc(), module.getContext());
  func::FuncOp entry = createFunction(b, kEntrySymbol, 2);
  module.push_back(entry);
  Cursor arguments(b, types, entry.getArgument(0));
  Cursor results(b, types, entry.getArgument(1));
  auto operands = llvm::map_to_vector(
      function.getArgumentTypes(), [&](Type t) { return arguments.read(t); });
  auto call = func::CallOp::create(b, function, operands);
  for (Value result : call.getResults())
    results.write(result);
}

//===----------------------------------------------------------------------===//
// Nests
//===----------------------------------------------------------------------===//

void Inserter::logScalars(linalg::GenericOp op, const Nest &nest,
                          ArrayRef<Value> scalars, ArrayRef<Value> begin,
                          Value log) {
  auto b = ImplicitLocOpBuilder::atBlockTerminator(op.getLoc(), op.getBody());
  Type f64 = b.getF64Type();
  if (!nest.freeLoops.empty() && !scalars.empty()) {
    unsigned loop = nest.freeLoops.back();
    Value point =
        arith::SubIOp::create(b, linalg::IndexOp::create(b, loop), begin[loop]);
    log = LLVM::GEPOp::create(b, pointer,
                              LLVM::LLVMArrayType::get(f64, scalars.size()),
                              log, ValueRange(toWord(b, point)));
  }
  Cursor cursor(b, types, log);
  for (Value scalar : scalars)
    cursor.write(convertScalarToDtype(
        b, b.getLoc(), scalar.getType().isIndex() ? toWord(b, scalar) : scalar,
        f64, /*isUnsignedCast=*/false));
}

FailureOr<func::FuncOp> Inserter::outline(linalg::GenericOp op,
                                          const NestDescription &description,
                                          ArrayRef<Value> captures) {
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  OwningOpRef<func::FuncOp> function = createFunction(b, "nest", 4);
  Cursor frame(b, types, function->getArgument(0));
  Cursor begins(b, types, function->getArgument(1));
  Cursor ends(b, types, function->getArgument(2));
  frame.read(pointer);
  IRMapping mapping;
  for (Value capture : captures)
    mapping.map(capture, frame.read(capture.getType()));
  SmallVector<Value> begin, end;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    begin.push_back(begins.read(b.getIndexType()));
    end.push_back(ends.read(b.getIndexType()));
  }

  auto copy = cast<linalg::GenericOp>(b.clone(*op, mapping));
  logScalars(copy, description.nest,
             llvm::map_to_vector(description.scalars,
                                 [&](Value v) { return mapping.lookup(v); }),
             begin, function->getArgument(3));
  IRRewriter rewriter(b);
  rewriter.setInsertionPoint(copy);
  auto loops = linalg::linalgOpToLoops(rewriter, copy);
  if (failed(loops) || loops->size() != begin.size())
    return op.emitOpError("cannot be lowered to loops");
  for (auto [loop, low, high] : llvm::zip_equal(*loops, begin, end)) {
    cast<scf::ForOp>(loop).setLowerBound(low);
    cast<scf::ForOp>(loop).setUpperBound(high);
  }
  copy.erase();

  std::string text;
  llvm::raw_string_ostream os(text);
  function->print(os, OpPrintingFlags().assumeVerified());
  func::FuncOp &known = nestFunctions[text];
  if (!known) {
    known = function.release();
    known.setName("nest" + std::to_string(nestFunctions.size()));
    known.setPrivate();
    module.push_back(known);
  }
  return known;
}

LogicalResult Inserter::deferNest(linalg::GenericOp op,
                                  std::optional<Nest::Sum> sum) {
  FailureOr<NestDescription> description = describeNest(op, sum);
  if (failed(description))
    return failure();
  SetVector<Value> captures(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op.getRegion(), captures);
  FailureOr<func::FuncOp> function =
      outline(op, *description, captures.getArrayRef());
  if (failed(function))
    return failure();

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Cursor frame(b, types,
               callHost(b, module, kGetFrame,
                        createWord(b, program.nests.size()), pointer));
  frame.write(func::ConstantOp::create(b, function->getFunctionType(),
                                       function->getName()));
  DenseMap<Value, size_t> words;
  for (Value capture : captures) {
    words[capture] = frame.getWord();
    frame.write(capture);
  }
  callHost(b, module, kDeferNest, {});

  Nest &nest = program.nests.emplace_back(description->nest);
  nest.frameWords = frame.getWord();
  for (auto [access, memref] :
       llvm::zip_equal(nest.accesses, description->memrefs))
    access.word = words.lookup(memref);
  op.erase();
  return success();
}

//===----------------------------------------------------------------------===//
// Everything else
//===----------------------------------------------------------------------===//

static FailureOr<Global> describeGlobal(memref::GlobalOp op) {
  MemRefType type = op.getType();
  Attribute value = op.getInitialValueAttr();
  if (!type.getElementType().isIntOrIndexOrFloat())
    return op.emitError("the reference cannot compute in ") << type;
  Global global{Shape(type.getShape()),
                getStoredBytes(type.getElementType()),
                {},
                op.getConstant()};
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value)) {
    global.bytes = resource.getData();
    if (int64_t(global.bytes.size()) ==
        type.getNumElements() * global.elementBytes)
      return global;
  }
  auto dense = dyn_cast_if_present<DenseElementsAttr>(value);
  if (!dense)
    return op.emitError("the constant's data is missing, or of the wrong size");
  // Flags are packed in an attribute, and a byte each in a memref.
  if (type.getElementType().isInteger(1))
    dense = dense.mapValues(IntegerType::get(op.getContext(), 8),
                            [](const APInt &flag) { return flag.zext(8); });
  global.bytes = dense.getRawData();
  return global;
}

LogicalResult Inserter::replaceGlobals() {
  llvm::StringMap<int64_t> numbers;
  for (auto op :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>())) {
    FailureOr<Global> global = describeGlobal(op);
    if (failed(global))
      return failure();
    numbers[op.getName()] = program.globals.size();
    program.globals.push_back(*global);
    op.erase();
  }
  module.walk([&](memref::GetGlobalOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    Value words =
        callHost(b, module, kGetGlobal,
                 createWord(b, numbers.lookup(op.getName())), pointer);
    op.replaceAllUsesWith(Cursor(b, types, words).read(op.getType()));
    op.erase();
  });
  return success();
}

void Inserter::announceAccesses() {
  module.walk([&](Operation *op) {
    if (!isa<memref::LoadOp, memref::StoreOp, memref::ReshapeOp>(op) ||
        op->getParentOfType<linalg::GenericOp>())
      return;
    // A store has its value first, and a reshape loads from its shape.
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value address = memref::ExtractAlignedPointerAsIndexOp::create(
        b, op->getOperand(isa<memref::LoadOp>(op) ? 0 : 1));
    callHost(b, module, kTouch,
             {toWord(b, address), createWord(b, isa<memref::StoreOp>(op))});
  });
}

void Inserter::replaceAssertion(cf::AssertOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto compare = op.getArg().getDefiningOp<arith::CmpIOp>();
  auto getSide = [&](unsigned side) {
    return compare ? toWord(b, compare.getOperand(side)) : createWord(b, 0);
  };
  callHost(b, module, kRequire,
           {createWord(b, program.assertions.size()), toWord(b, op.getArg()),
            getSide(0), getSide(1)});
  program.assertions.push_back(formatLocation(op.getLoc()) + ": " +
                               op.getMsg().str());
  op.erase();
}

LogicalResult exec::insertHostCalls(func::FuncOp function, const SumOps &sums,
                                    LoopProgram &program) {
  auto module = function->getParentOfType<ModuleOp>();
  Inserter inserter(module, program);
  if (failed(inserter.replaceGlobals()))
    return failure();
  inserter.announceAccesses();
  module.walk([&](cf::AssertOp op) { inserter.replaceAssertion(op); });

  SmallVector<std::pair<linalg::GenericOp, std::optional<Nest::Sum>>> nests;
  module.walk([&](linalg::GenericOp op) {
    nests.emplace_back(op, sums.contains(op) ? std::optional(sums.at(op))
                                             : std::nullopt);
  });
  for (auto [op, sum] : nests)
    if (failed(inserter.deferNest(op, sum)))
      return failure();
  inserter.createEntry(function);
  return success();
}
