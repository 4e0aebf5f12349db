//===- ThreadBuilder.h - Building one thread's code -------------*- C++ -*-===//
//
// A tile becomes the registers that hold a thread's values, in the order of its
// fragment. Elements narrower than 32 bits share a register, as a short vector.
// A buffer or an array of barriers becomes a pointer to shared memory.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_THREADBUILDER_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_THREADBUILDER_H

#include "Conversion/PassDetail.h"
#include "Target/Target.h"

#include "mlir/Transforms/DialectConversion.h"

namespace tilegemm::tile {

constexpr unsigned kGlobalSpace = 1, kSharedSpace = 3, kClusterSpace = 7;

/// The type in which memory and registers hold such elements.
mlir::Type getStorageType(mlir::Type elementType);
/// How many values of such a tile share a register.
int64_t getValuesPerRegister(mlir::Type tileType);
llvm::SmallVector<mlir::Type> getRegisterTypes(mlir::Type tileType);

/// Builds the code that takes the place of one op.
class ThreadBuilder : public mlir::ImplicitLocOpBuilder {
public:
  ThreadBuilder(mlir::Operation *op, const mlir::OpBuilder &builder);

  LaunchOp getLaunch() const { return launch; }
  Int i32(int64_t value) { return Int::i32(*this, value); }

  Int getThreadInBlock();
  /// The thread's number among those that run the op.
  Int getThread();
  /// The same divided by `threads`, in a form that ptxas knows to be uniform.
  Int getGroup(int64_t threads);
  /// The number of the thread's team in its role, in that form too.
  Int getTeam();
  /// Gives that form to a value on which a whole warp agrees.
  Int makeUniform(mlir::Value value);
  /// The i32 `value` as another `lane` of the warp has it. The `ownBits` of
  /// that lane's number are this one's.
  Int readLane(mlir::Value value, mlir::Value lane, int64_t ownBits = 0);
  /// The block's number in its cluster.
  Int getBlockInCluster();
  /// Its place along M (0), N (1) or K (2).
  Int getBlockInCluster(int dim);
  /// This block's entry in a list that has a mask for each block of the
  /// cluster, or of one of its layers.
  Int getOwnMask(llvm::ArrayRef<int64_t> given);

  /// `layout(index)`.
  Int evaluate(const Layout &layout, Int index);
  /// The row (0) or column (1) of the position `layout(index)`.
  Int evaluate(const Layout &layout, Int index, int dim);
  /// Whether this is the first of the threads that hold the same elements.
  Int isOwner(const Layout &threads);

  mlir::Type getPointerType(unsigned space);
  mlir::Value advance(mlir::Value pointer, mlir::Value bytes);
  /// Both move `count` consecutive values, aligned to their size.
  llvm::SmallVector<mlir::Value> loadRun(mlir::Value pointer,
                                         mlir::Type storage, int64_t count);
  void storeRun(mlir::Value pointer, llvm::ArrayRef<mlir::Value> values);
  /// The chunk at `pointer`, for an NVGPU op.
  mlir::Value asMemRef(mlir::Value pointer, mlir::Type storage);

  /// Converts between a tile's registers and its values.
  llvm::SmallVector<mlir::Value> unpack(mlir::ValueRange registers);
  llvm::SmallVector<mlir::Value> pack(llvm::ArrayRef<mlir::Value> values,
                                      mlir::Type tileType);
  /// From each position to the value that the thread holds there.
  llvm::DenseMap<int64_t, mlir::Value> byPosition(mlir::Type tileType,
                                                  mlir::ValueRange registers);
  /// The same bits in another type.
  mlir::Value bitcast(mlir::Value value, mlir::Type type);

private:
  LaunchOp launch;
  ThreadGroup group;
};

/// The members of the run that starts at value `start`.
inline auto getRun(llvm::MutableArrayRef<mlir::Value> values,
                   const ValueRuns &runs, int64_t start) {
  return llvm::map_range(
      llvm::seq(runs.length),
      [values, start, spacing = runs.spacing](int64_t i) -> mlir::Value & {
        return values[start + i * spacing];
      });
}

/// The registers of each result.
using Replacements = llvm::SmallVector<llvm::SmallVector<mlir::Value>>;

/// Collects functions that each lower one kind of op.
class ThreadPatterns {
public:
  ThreadPatterns(mlir::RewritePatternSet &patterns,
                 const mlir::TypeConverter &converter, const Target &target)
      : patterns(patterns), converter(converter), target(target) {}

  template <typename Op>
  using Adaptor = typename mlir::OpConversionPattern<Op>::OneToNOpAdaptor;

  /// Adds `Replacements lower(ThreadBuilder &, Op, Adaptor<Op>)`.
  template <typename Op, typename Fn>
  void add(Fn lower) {
    patterns.add<Pattern<Op, Fn>>(converter, patterns.getContext(),
                                  std::move(lower));
  }
  const Target &getTarget() const { return target; }

private:
  template <typename Op, typename Fn>
  struct Pattern : mlir::OpConversionPattern<Op> {
    Pattern(const mlir::TypeConverter &converter, mlir::MLIRContext *context,
            Fn lower)
        : mlir::OpConversionPattern<Op>(converter, context),
          lower(std::move(lower)) {}

    mlir::LogicalResult
    matchAndRewrite(Op op, Adaptor<Op> adaptor,
                    mlir::ConversionPatternRewriter &rewriter) const override {
      ThreadBuilder b(op, rewriter);
      rewriter.replaceOpWithMultiple(op, lower(b, op, adaptor));
      return mlir::success();
    }
    Fn lower;
  };

  mlir::RewritePatternSet &patterns;
  const mlir::TypeConverter &converter;
  const Target &target;
};

template <typename Op>
using Adaptor = ThreadPatterns::Adaptor<Op>;

void populateElementwisePatterns(ThreadPatterns &patterns);
void populateGlobalMemoryPatterns(ThreadPatterns &patterns, LaunchOp launch);
void populateSharedMemoryPatterns(ThreadPatterns &patterns);
void populateCopyPatterns(ThreadPatterns &patterns);
void populateMmaPatterns(ThreadPatterns &patterns);
void populatePartialSumPatterns(ThreadPatterns &patterns);
void populateSyncPatterns(ThreadPatterns &patterns);
void populateUnpackPatterns(ThreadPatterns &patterns);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_THREADBUILDER_H
