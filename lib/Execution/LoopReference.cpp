//===- LoopReference.cpp - Checking any linalg function -------------------===//
//
// Calls the lowered function through MLIR's C interface. Its answer is rounded
// like the kernel's, so the bound is in units of the narrowest type that the
// function computes in.
//
//===----------------------------------------------------------------------===//

#include "Execution/LoopReference.h"

#include "Execution/Errors.h"
#include "Execution/FunctionInfo.h"
#include "Execution/Jit.h"
#include "Execution/LoopLowering.h"
#include "Execution/Tolerance.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/MemAlloc.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

//===----------------------------------------------------------------------===//
// What the lowered code calls
//===----------------------------------------------------------------------===//

using Memory = std::unique_ptr<void, decltype(&std::free)>;

/// Bufferisation frees nothing, so memory is kept here until the call is over.
thread_local std::vector<Memory> allocations;

/// From calloc, so that the gaps of a sparse view cost nothing.
void *allocate(size_t bytes) {
  return allocations.emplace_back(llvm::safe_calloc(bytes, 1), &std::free)
      .get();
}
void deallocate(void *) {}

double decodeFloat8(int32_t type, int32_t bits) {
  auto byte = std::byte(bits);
  double value;
  decode(ElementType(type), &byte, 1, &value, 1);
  return value;
}

int32_t encodeFloat8(int32_t type, double value) {
  std::byte byte;
  encode(ElementType(type), &value, &byte, 1);
  return int32_t(byte);
}

/// Older libgcc lacks the conversions to bf16, which LLVM expects in the low
/// half of a float register.
template <typename Float>
float truncateToBF16(Float value) {
  double wide = value;
  uint16_t bits;
  encode(TILEGEMM_BF16, &wide, reinterpret_cast<std::byte *>(&bits), 1);
  return std::bit_cast<float>(uint32_t(bits));
}

//===----------------------------------------------------------------------===//
// The reference
//===----------------------------------------------------------------------===//

/// What the bound needs to know of the function's arithmetic.
struct Arithmetic {
  /// Whole numbers stay whole, so the order of a sum cannot matter.
  bool keepsIntegers = true;
  bool hasFloats = false, hasOnlyDoubles = true;
  double largestEpsilon = 0;
};

struct Program {
  JitFunction function;
  Signature signature;
  Arithmetic arithmetic;
};

class LoopReference : public Reference {
public:
  LoopReference(const Program &program, const ReferenceInputs &inputs) {
    execute(program, inputs);
    chooseTolerance(program.arithmetic, inputs);
  }

  bool writes(unsigned tensor) const override {
    return expected[tensor].has_value();
  }
  bool isExact() const override { return relativeError == 0; }
  std::string findErrors(unsigned tensor, const HostTensor &observed,
                         TileSize tile) const override;

private:
  void execute(const Program &program, const ReferenceInputs &inputs);
  void chooseTolerance(const Arithmetic &arithmetic,
                       const ReferenceInputs &inputs);

  /// Absent for an argument that the function leaves as it is.
  std::vector<std::optional<HostTensor>> expected;
  double relativeError = 0;
};

/// A memref descriptor is the allocation, the aligned pointer, the offset, the
/// sizes and the strides, in one word each.
constexpr size_t kDescriptorHeadWords = 3;

} // namespace

static Shape makeDescriptor(const exec::TensorType &type,
                            const HostTensor &input,
                            const Placement &placement) {
  int64_t bytes = getBytes(placement.type);
  int64_t offset = std::max<int64_t>(type.offset, 0);
  auto *base = static_cast<std::byte *>(
      allocate((offset + placement.getSpan()) * bytes));
  copyStrided(placement.type, placement.shape, base + offset * bytes,
              placement.strides, input.data(),
              getCompactStrides(placement.shape));
  auto address = reinterpret_cast<int64_t>(base);
  Shape descriptor = {address, address, offset};
  descriptor.append(placement.shape);
  descriptor.append(placement.strides);
  return descriptor;
}

static HostTensor readDescriptor(const exec::TensorType &type,
                                 const int64_t *descriptor) {
  size_t rank = type.shape.size();
  ArrayRef<int64_t> shape(descriptor + kDescriptorHeadWords, rank);
  HostTensor tensor(type.element, shape);
  copyStrided(type.element, shape, tensor.data(), getCompactStrides(shape),
              reinterpret_cast<const std::byte *>(descriptor[1]) +
                  descriptor[2] * getBytes(type.element),
              ArrayRef(shape.end(), rank));
  return tensor;
}

void LoopReference::execute(const Program &program,
                            const ReferenceInputs &inputs) {
  const auto &[argumentTypes, resultTypes] = program.signature;
  std::vector<Shape> arguments;
  for (auto [type, input, placement] :
       llvm::zip_first(argumentTypes, inputs.arguments, inputs.placements))
    arguments.push_back(makeDescriptor(type, input, placement));
  Shape results(resultTypes.size() *
                (kDescriptorHeadWords + 2 * TILEGEMM_MAX_RANK));

  SmallVector<void *> pointers, packed;
  if (!resultTypes.empty())
    pointers.push_back(results.data());
  for (Shape &argument : arguments)
    pointers.push_back(argument.data());
  for (void *&pointer : pointers)
    packed.push_back(static_cast<void *>(&pointer));
  reinterpret_cast<void (*)(void **)>(program.function.get())(packed.data());

  for (auto [type, descriptor, input] :
       llvm::zip_equal(argumentTypes, arguments, inputs.arguments)) {
    HostTensor after = readDescriptor(type, descriptor.data());
    expected.emplace_back();
    if (std::memcmp(after.data(), input.data(), input.getByteSize()) != 0)
      expected.back() = std::move(after);
  }
  const int64_t *descriptor = results.data();
  for (const exec::TensorType &type : resultTypes) {
    expected.emplace_back(readDescriptor(type, descriptor));
    descriptor += kDescriptorHeadWords + 2 * type.shape.size();
  }
  allocations.clear();
}

void LoopReference::chooseTolerance(const Arithmetic &arithmetic,
                                    const ReferenceInputs &inputs) {
  // tf32 would round the large sums that a second product takes as operands.
  if (!arithmetic.hasFloats || (inputs.data == DataKind::Integers &&
                                arithmetic.keepsIntegers && !inputs.tf32))
    return;
  Summation summation{.depth = 0,
                      .accumulator = arithmetic.hasOnlyDoubles ? TILEGEMM_F64
                                                               : TILEGEMM_F32,
                      .roundsToTF32 = inputs.tf32};
  for (const HostTensor &argument : inputs.arguments) {
    for (int64_t size : argument.getShape())
      summation.depth = std::max(summation.depth, size);
    summation.hasFloat8Operands |= isFloat8(argument.getType());
  }
  // Both sides err, and partial sums reach about four times a typical result.
  relativeError = 8 * getRelativeError(summation, inputs.data) +
                  2 * arithmetic.largestEpsilon;
}

static double getRootMeanSquare(const HostTensor &tensor) {
  double squares = 0, count = 0;
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    if (double value = tensor.get(i); std::isfinite(value)) {
      squares += value * value;
      ++count;
    }
  }
  return count == 0 ? 0 : std::sqrt(squares / count);
}

std::string LoopReference::findErrors(unsigned tensor,
                                      const HostTensor &observed,
                                      TileSize tile) const {
  const HostTensor &answer = *expected[tensor];
  ElementType type = answer.getType();
  if (isInteger(type) && isExact())
    return compareTensors(observed, answer, tile);

  // A small element is the difference of large terms, and has their error.
  double typical = getRootMeanSquare(answer);
  return compareTensors(observed, answer, tile, [&](int64_t index) {
    double value = answer.get(index);
    double error = relativeError * (std::fabs(value) + typical);
    if (isInteger(type))
      return std::fabs(observed.get(index) - value) <= std::ceil(error);
    return isAcceptable(type, observed.get(index), value, error);
  });
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

static bool keepsIntegers(Operation *op) {
  if (APFloat value(0.0); matchPattern(op, m_ConstantFloat(&value)))
    return value.isInteger() || value.isInfinity();
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp,
             arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, arith::SelectOp, tensor::ExtractOp,
             memref::LoadOp>(op);
}

static Arithmetic analyzeArithmetic(ModuleOp module) {
  Arithmetic arithmetic;
  module.walk([&](Operation *op) {
    if (op->getNumResults() != 1)
      return;
    Type type = op->getResult(0).getType();
    auto element = dyn_cast<FloatType>(getElementTypeOrSelf(type));
    bool computes = !isa<ShapedType>(type) || isa<arith::ConstantOp>(op) ||
                    op->hasTrait<OpTrait::Elementwise>();
    if (!element || !computes)
      return;
    arithmetic.hasFloats = true;
    arithmetic.keepsIntegers &= keepsIntegers(op);
    // Constants and extensions round nothing.
    if (isa<arith::ConstantOp, arith::ExtFOp>(op))
      return;
    arithmetic.hasOnlyDoubles &= element.isF64();
    arithmetic.largestEpsilon =
        std::max(arithmetic.largestEpsilon,
                 std::ldexp(2.0, -int(element.getFPMantissaWidth())));
  });
  return arithmetic;
}

/// Copies the function, with what it may refer to, into a module of its own.
static OwningOpRef<ModuleOp> isolate(func::FuncOp function, StringRef name) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  for (Operation &op : *function->getBlock()) {
    auto other = dyn_cast<func::FuncOp>(op);
    if (isa<memref::GlobalOp>(op) || (other && other.isPrivate()))
      module->push_back(op.clone());
  }
  func::FuncOp copy = function.clone();
  module->push_back(copy);
  copy.setName(name);
  Builder b(function.getContext());
  copy->setDiscardableAttrs(b.getNamedAttr(
      LLVM::LLVMDialect::getEmitCWrapperAttrName(), b.getUnitAttr()));
  // Otherwise bufferisation would compute in place of a tensor argument.
  for (auto [index, type] : llvm::enumerate(copy.getArgumentTypes()))
    if (isa<RankedTensorType>(type))
      copy.setArgAttr(index, "bufferization.writable", b.getBoolAttr(false));
  return module;
}

llvm::Expected<ReferenceFactory>
exec::compileLoopReference(func::FuncOp function) {
  OwningOpRef<ModuleOp> module = isolate(function, "reference");
  Program program{nullptr, *getSignature(function), analyzeArithmetic(*module)};
  if (failed(lowerToLoops(*module)))
    return makeError("cannot lower '{0}' to loops on the CPU, to check against",
                     function.getName());

  JitSymbol symbols[] = {{"_mlir_memref_to_llvm_alloc", &allocate},
                         {"_mlir_memref_to_llvm_free", &deallocate},
                         {"__truncsfbf2", &truncateToBF16<float>},
                         {"__truncdfbf2", &truncateToBF16<double>},
                         {kDecodeSymbol, &decodeFloat8},
                         {kEncodeSymbol, &encodeFloat8}};
  if (llvm::Error error = jitPacked(*module, "_mlir_ciface_reference", symbols)
                              .moveInto(program.function))
    return error;
  return [program](const ReferenceInputs &inputs) {
    return std::make_unique<LoopReference>(program, inputs);
  };
}
