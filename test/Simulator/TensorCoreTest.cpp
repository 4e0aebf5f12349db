//===- TensorCoreTest.cpp - mma.sync and wgmma ----------------------------===//
//
// Lays out small integers as the tables of the PTX ISA say, and compares the
// products exactly.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "Simulator/Machine/Fault.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

using namespace tilegemm::sim;
using llvm::APFloat;

namespace {
struct Type {
  const char *name;
  int bytes;
  /// Null for integers.
  const llvm::fltSemantics *semantics = nullptr;

  void write(char *to, int value) const {
    uint64_t bits = value;
    if (semantics) {
      APFloat number((double(value)));
      bool losesInfo;
      number.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
      bits = number.bitcastToAPInt().getZExtValue();
    }
    std::memcpy(to, &bits, bytes);
  }
  std::string getAccumulator() const {
    return !semantics ? "i32" : bytes == 8 ? "f64" : "f32";
  }
};

const Type kF16 = {"f16", 2, &APFloat::IEEEhalf()},
           kBF16 = {"bf16", 2, &APFloat::BFloat()},
           kTF32 = {"tf32", 4, &APFloat::IEEEsingle()},
           kF64 = {"f64", 8, &APFloat::IEEEdouble()},
           kE4M3 = {"e4m3", 1, &APFloat::Float8E4M3FN()},
           kE5M2 = {"e5m2", 1, &APFloat::Float8E5M2()}, kS8 = {"s8", 1},
           kU8 = {"u8", 1};

int getA(int row, int k) { return (row * 37 + k * k + row / 8) % 11 - 5; }
int getB(int column, int k, const Type &type) {
  return (column * 19 + k * 5 + k / 8) % 7 + (&type == &kU8 ? 200 : -3);
}

class TensorCoreTest : public KernelTest {
protected:
  void expectProduct(int m, int n, int k, const Type &b);
  void checkMma(int m, int k, const Type &a, const Type &b,
                const std::string &op);
  void checkWgmma(const Type &a, const Type &b, int swizzleBytes,
                  bool transposeA, bool transposeB);
};
} // namespace

void TensorCoreTest::expectProduct(int m, int n, int k, const Type &b) {
  int perThread = m * n / threads;
  for (int index = 0; index < m * n; ++index) {
    int thread = index / perThread, i = index % perThread;
    int row = thread / 32 * 16 + thread % 32 / 4 + (i & 2 ? 8 : 0);
    int column = i / 4 * 8 + thread % 4 * 2 + (i & 1);
    int expected = 0;
    for (int j = 0; j < k; ++j)
      expected += getA(row, j) * getB(column, j, b);
    double actual = !b.semantics   ? double(out.get<int32_t>(index))
                    : b.bytes == 8 ? out.get<double>(index)
                                   : out.get<float>(index);
    ASSERT_EQ(actual, expected) << "at " << row << ", " << column;
  }
}

/// `op` defines `%d`, of type `$D`, from the registers `$A`, `$B` and `$C`,
/// whose types are `$T`.
void TensorCoreTest::checkMma(int m, int k, const Type &a, const Type &b,
                              const std::string &op) {
  SCOPED_TRACE(op);
  int registerBytes = std::max(4, a.bytes),
      perRegister = registerBytes / a.bytes;
  int numA = m * k / 32 / perRegister, numB = 8 * k / 32 / perRegister;
  std::string type = &a == &kF16   ? "vector<2xf16>"
                     : &a == &kF64 ? "f64"
                                   : "i32";
  std::string body = "%zero = llvm.mlir.zero : " + a.getAccumulator();
  std::vector<std::string> namesA, namesB;
  for (int r = 0; r < numA + numB; ++r) {
    (r < numA ? namesA : namesB).push_back(format("%r{0}", r));
    body += format(R"(
      %p{0} = llvm.getelementptr %in[{0}, %tid] : (!g, i32) -> !g, !llvm.array<32 x {1}>
      %r{0} = llvm.load %p{0} : !g -> {1})",
                   r, type);
    for (int i = 0; i < 32 * perRegister; ++i) {
      int group = i / perRegister / 4, inStep = i % (4 * perRegister);
      char *to = in.bytes + r * 32 * registerBytes + i * a.bytes;
      if (r >= numA)
        b.write(to, getB(group, (r - numA) * 4 * perRegister + inStep, b));
      else
        a.write(to, getA(group + r % 2 * 8, r / 2 * 4 * perRegister + inStep));
    }
  }
  std::vector<std::string> sums(m / 4, "%zero");
  std::string code = replace(op, "$A", llvm::join(namesA, ", "));
  code = replace(code, "$B", llvm::join(namesB, ", "));
  code = replace(code, "$C", llvm::join(sums, ", "));
  code = replace(code, "$D", getStruct(a.getAccumulator(), m / 4));
  ASSERT_EQ(run(body + "\n" + replace(code, "$T", type) +
                storeFields(a.getAccumulator(), m / 4)),
            "");
  expectProduct(m, 8, k, b);
}

TEST_F(TensorCoreTest, MmaSync) {
  auto check = [&](int m, int k, const Type &a, const Type &b) {
    checkMma(
        m, k, a, b,
        format(
            "%d = nvvm.mma.sync A[$A] B[$B] C[$C] {{shape = #nvvm.shape<m = "
            "{0}, n = 8, k = {1}>, "
            "layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, "
            "multiplicandAPtxType = #nvvm.mma_type<{2}>, "
            "multiplicandBPtxType = #nvvm.mma_type<{3}>{4}} : ($T, $T, {5}) -> "
            "$D",
            m, k, a.name, b.name,
            a.semantics
                ? ""
                : ", intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>",
            a.getAccumulator()));
  };
  check(16, 16, kF16, kF16);
  check(16, 8, kF16, kF16);
  check(16, 16, kBF16, kBF16);
  check(16, 8, kTF32, kTF32);
  check(16, 32, kS8, kU8);
  check(8, 16, kS8, kS8);
  check(8, 4, kF64, kF64);
}

TEST_F(TensorCoreTest, TileMmaSync) {
  auto check = [&](int k, const Type &a, const Type &b,
                   const std::string &fields) {
    int inputs = 24 * k * a.bytes / 32 / std::max(4, a.bytes);
    std::string sums = llvm::join(std::vector(4, a.getAccumulator()), ", ");
    std::string op = format(
        "%r:4 = \"tile.mma_sync\"($A, $B, $C) {0} : ({1}, {2}) -> ({2})\n"
        "%e0 = llvm.mlir.poison : $D\n",
        fields, llvm::join(std::vector<std::string>(inputs, "$T"), ", "), sums);
    for (int i = 0; i < 4; ++i)
      op += format("%e{0} = llvm.insertvalue %r#{1}, %e{1}[{1}] : $D\n", i + 1,
                   i);
    checkMma(16, k, a, b, replace(op, "%e4", "%d"));
  };
  check(
      32, kE4M3, kE5M2,
      "<{shape = array<i64: 16, 8, 32>, a_type = f8E4M3FN, b_type = f8E5M2}>");
  check(16, kF64, kF64,
        "{shape = array<i64: 16, 8, 16>, a_type = f64, b_type = f64}");
}

/// The canonical layouts of the PTX ISA, as byte offsets.
static int getOffset(int mn, int k, int bytes, int swizzleBytes,
                     bool transposed, int leading, int stride) {
  int t = 16 / bytes, perLine = swizzleBytes / bytes, offset;
  if (swizzleBytes == 16)
    offset =
        transposed
            ? mn % t * bytes + mn / t * stride + k % 8 * 16 + k / 8 * leading
            : mn % 8 * 16 + mn / 8 * stride + k % t * bytes + k / t * leading;
  else
    offset = transposed ? mn % perLine * bytes + mn / perLine * leading +
                              k % 8 * swizzleBytes + k / 8 * stride
                        : mn % 8 * swizzleBytes + mn / 8 * stride + k * bytes;
  return offset ^ (offset / 128 % (swizzleBytes / 16) * 16);
}

void TensorCoreTest::checkWgmma(const Type &a, const Type &b, int swizzleBytes,
                                bool transposeA, bool transposeB) {
  SCOPED_TRACE(
      format("{0} {1} {2} {3}", a.name, swizzleBytes, transposeA, transposeB));
  constexpr int kN = 80, kStride = 1024, kStartB = 32768;
  int k = 32 / a.bytes, leading = swizzleBytes == 16 ? 256 : 4096;
  for (int i = 0; i < k; ++i) {
    for (int row = 0; row < 64; ++row)
      a.write(in.bytes + getOffset(row, i, a.bytes, swizzleBytes, transposeA,
                                   leading, kStride),
              getA(row, i));
    for (int column = 0; column < kN; ++column)
      b.write(in.bytes + kStartB +
                  getOffset(column, i, b.bytes, swizzleBytes, transposeB,
                            leading, kStride),
              getB(column, i, b));
  }
  uint64_t mode = swizzleBytes == 128  ? 1
                  : swizzleBytes == 64 ? 2
                  : swizzleBytes == 32 ? 3
                                       : 0;
  uint64_t descriptor = mode << 62 | uint64_t(kStride / 16) << 32 |
                        leading / 16 << 16 | kSharedBase / 16;
  threads = 128;
  std::string body =
      format(R"(
      llvm.br ^copy(%tid : i32)
    ^copy(%i: i32):
      %from = llvm.getelementptr %in[%i] : (!g, i32) -> !g, vector<4xi32>
      %to = llvm.getelementptr %s0[%i] : (!s, i32) -> !s, vector<4xi32>
      nvvm.cp.async.shared.global %to, %from, 16, cache = cg : !s, !g
      %next = llvm.add %i, %c128 : i32
      %more = llvm.icmp "ult" %next, %c4096 : i32
      llvm.cond_br %more, ^copy(%next : i32), ^multiply
    ^multiply:
      nvvm.cp.async.commit.group
      nvvm.cp.async.wait.group 0
      nvvm.fence.proxy {{kind = #nvvm.proxy_kind<async>}
      nvvm.barrier0
      %zero = llvm.mlir.zero : {0}
      nvvm.wgmma.fence.aligned
      %d = nvvm.wgmma.mma_async %l{1}, %l{2}, %zero, #nvvm.shape<m = 64, n = 80, k = {3}>,
          D[<{4}>, <one>], A[<{5}>, <one>, <{6}>], B[<{7}>, <one>, <{8}>] : {0} -> {0}
      nvvm.wgmma.commit.group.sync.aligned
      nvvm.wgmma.wait.group.sync.aligned 0)",
             getStruct(a.getAccumulator(), kN / 2), descriptor,
             descriptor + kStartB / 16, k, a.semantics ? "f32" : "s32", a.name,
             transposeA ? "col" : "row", b.name, transposeB ? "row" : "col");
  ASSERT_EQ(run(body + storeFields(a.getAccumulator(), kN / 2)), "");
  expectProduct(64, kN, k, b);
}

TEST_F(TensorCoreTest, WgmmaLayouts) {
  for (int swizzleBytes : {16, 32, 64, 128})
    for (bool transposeA : {false, true})
      checkWgmma(kBF16, kBF16, swizzleBytes, transposeA, !transposeA);
}

TEST_F(TensorCoreTest, WgmmaTypes) {
  checkWgmma(kF16, kF16, 128, false, false);
  checkWgmma(kTF32, kTF32, 64, false, false);
  checkWgmma(kE4M3, kE5M2, 32, false, false);
  checkWgmma(kS8, kU8, 16, false, false);
}
