//===- TensorTest.cpp - Elements, files and guards ------------------------===//
//
// What carries data to a device and back.
//
//===----------------------------------------------------------------------===//

#include "../Runtime/MockDevice.h"
#include "Execution/DeviceTensor.h"
#include "Execution/Npy.h"
#include "Execution/RandomData.h"
#include "Execution/Signature.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>
#include <fstream>
#include <gtest/gtest.h>

using namespace llvm;
using namespace tilegemm::exec;
using namespace std::string_literals;

namespace {

std::vector<double> getValues(const HostTensor &tensor) {
  std::vector<double> values(tensor.size());
  decode(tensor.getType(), tensor.data(), 1, values.data(), values.size());
  return values;
}

TEST(Elements, NarrowFloatsAgreeWithAPFloat) {
  for (auto [type, semantics] :
       {std::pair(TILEGEMM_F16, &APFloat::IEEEhalf()),
        std::pair(TILEGEMM_BF16, &APFloat::BFloat()),
        std::pair(TILEGEMM_F8E4M3, &APFloat::Float8E4M3FN()),
        std::pair(TILEGEMM_F8E5M2, &APFloat::Float8E5M2())}) {
    auto isSame = [](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b));
    };
    unsigned width = 8 * getBytes(type);
    double previous = 0;
    for (uint32_t bits = 0; bits < 1u << width; ++bits) {
      double value;
      decode(type, reinterpret_cast<std::byte *>(&bits), 1, &value, 1);
      ASSERT_TRUE(isSame(
          value, APFloat(*semantics, APInt(width, bits)).convertToDouble()));
      double tie = (previous + value) / 2, beyond = value + (value - tie);
      for (double probe : {value, tie, std::nextafter(tie, 0.0),
                           std::nextafter(tie, value), beyond, 3 * value}) {
        APFloat rounded(probe);
        bool losesInfo;
        rounded.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
        ASSERT_TRUE(isSame(roundTo(type, probe), rounded.convertToDouble()))
            << getName(type).str() << " " << probe;
      }
      previous = value;
    }
  }
}

TEST(RandomData, IsStandardNormalAndSeeded) {
  auto draw = [](uint64_t seed, uint64_t stream) {
    return getValues(
        drawTensor(TILEGEMM_F32, {100001}, DataKind::Normal, seed, stream));
  };
  double sum = 0, squares = 0;
  for (double value : draw(1, 0)) {
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 100001, 0, 0.02);
  EXPECT_NEAR(squares / 100001, 1, 0.02);
  EXPECT_TRUE(draw(1, 0) == draw(1, 0));
  EXPECT_FALSE(draw(1, 0) == draw(1, 1));
  EXPECT_FALSE(draw(1, 0) == draw(2, 0));
}

class Npy : public testing::Test {
protected:
  Npy() { EXPECT_FALSE(sys::fs::createTemporaryFile("tensor", "npy", path)); }
  ~Npy() override { EXPECT_FALSE(sys::fs::remove(path)); }

  void write(const std::string &type, const std::string &order,
             const std::string &shape, const std::string &data) {
    std::string header = "{'descr': '" + type + "', 'fortran_order': " + order +
                         ", 'shape': " + shape + ", }\n";
    std::ofstream(path.c_str())
        << "\x93NUMPY\1\0"s << char(header.size()) << '\0' << header << data;
  }
  void expectRefusal(ElementType type, const std::string &cause) {
    EXPECT_EQ(toString(readNpy(path, type).takeError()),
              "cannot read '"s + path.c_str() + "': " + cause);
  }

  SmallString<64> path;
};

TEST_F(Npy, EveryTypeComesBack) {
  for (int code = TILEGEMM_F16; code <= TILEGEMM_I64; ++code) {
    for (const Shape &shape :
         {Shape{}, Shape{5}, Shape{3, 0}, Shape{2, 3, 4}}) {
      HostTensor tensor =
          drawTensor(ElementType(code), shape, DataKind::Normal, 0, 0);
      cantFail(writeNpy(path, tensor));
      HostTensor back = cantFail(readNpy(path, ElementType(code)));
      EXPECT_TRUE(back.getShape() == tensor.getShape());
      EXPECT_EQ(getValues(back), getValues(tensor));
    }
  }
}

TEST_F(Npy, ReadsColumnMajorBigEndian) {
  write(">i2", "True", "(2, 3)", "\0\1\0\4\0\2\0\5\0\3\1\0"s);
  EXPECT_EQ(getValues(cantFail(readNpy(path, TILEGEMM_F32))),
            (std::vector<double>{1, 2, 3, 4, 5, 256}));
}

TEST_F(Npy, ReadsUnsigned) {
  write("|u1", "False", "(1,)", "\xff");
  EXPECT_EQ(cantFail(readNpy(path, TILEGEMM_F16)).get(0), 255);
  EXPECT_EQ(cantFail(readNpy(path, TILEGEMM_I8)).get(0), -1);
}

TEST_F(Npy, NamesTheFileAndTheCause) {
  expectRefusal(TILEGEMM_F32, "it is not a .npy file");
  write("<f4", "False", "(2, 3)", "abcd");
  expectRefusal(TILEGEMM_F32,
                "its shape 2x3 needs 24 bytes of data, but it has 4");
  write("<f4", "False", "(2, x)", "");
  expectRefusal(TILEGEMM_F32, "its header has a malformed shape");
  write("<c8", "False", "()", "");
  expectRefusal(TILEGEMM_F32,
                "its element type '<c8' is not a boolean, an integer "
                "or a float of up to 64 bits");
  write("<i2", "False", "(2,)", "\1\0\0\1"s);
  expectRefusal(TILEGEMM_I8, "element 1 is 256.00, which does not fit i8");
}

TEST(Placement, CompletesTheTypeFromTheSpec) {
  TensorType type{
      TILEGEMM_F16, {TILEGEMM_DYNAMIC, 41}, Shape{TILEGEMM_DYNAMIC, 1}};
  auto placeAs = [&](StringRef text) {
    return place(type, cantFail(parseTensorSpec(text)));
  };
  EXPECT_EQ(cantFail(placeAs("13x41")).strides, (Shape{41, 1}));
  Placement padded = cantFail(placeAs("13x41,strides=64x1,offset=3"));
  EXPECT_EQ(padded.strides, (Shape{64, 1}));
  EXPECT_EQ(padded.offset, 3);
  EXPECT_EQ(toString(placeAs("13x40").takeError()),
            "must have sizes ?x41, but its input has 13x40");
  EXPECT_EQ(toString(placeAs("13x41,strides=1x13").takeError()),
            "must have strides ?x1, but was given 1x13");
  EXPECT_EQ(cantFail(parseTensorSpec("a,b.npy,offset=1")).path, "a,b.npy");
}

TEST(DeviceTensor, FindsStrayWritesInGuardsAndPadding) {
  tilegemm::test::MockDevice mock;
  HostTensor host = drawTensor(TILEGEMM_F16, {3, 5}, DataKind::Normal, 0, 0);
  DeviceTensor tensor = cantFail(DeviceTensor::allocate(
      mock.device, {TILEGEMM_F16, {3, 5}, {8, 1}, 1}, 3));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data(2)) % 256, 2u);
  for (int64_t byte : {-1, 10, 42}) {
    cantFail(tensor.store(host));
    EXPECT_EQ(std::memcmp(tensor.data(2), host.data(), 10), 0);
    EXPECT_EQ(cantFail(tensor.load()).damagedGuardBytes, 0);
    tensor.data()[byte] = std::byte(0);
    DeviceTensor::Contents contents = cantFail(tensor.load());
    EXPECT_EQ(getValues(contents.elements), getValues(host));
    EXPECT_EQ(contents.damagedGuardBytes, 1);
    EXPECT_EQ(contents.firstDamage, byte);
  }
}

TEST(DeviceTensor, LeavesWideGapsAlone) {
  tilegemm::test::MockDevice mock;
  HostTensor host =
      drawTensor(TILEGEMM_F16, {2, 20, 64}, DataKind::Normal, 0, 0);
  DeviceTensor tensor = cantFail(DeviceTensor::allocate(
      mock.device, {TILEGEMM_F16, {2, 20, 64}, {1 << 16, 1 << 20, 1}}));
  cantFail(tensor.store(host));
  EXPECT_LT(mock.copiedBytes, 100000u);
  int64_t lastRow = 2 * ((1 << 16) + (19 << 20));
  EXPECT_EQ(std::memcmp(tensor.data() + lastRow, host.data(39 * 64), 128), 0);
  tensor.data()[lastRow + 128] = std::byte(0);
  DeviceTensor::Contents contents = cantFail(tensor.load());
  EXPECT_EQ(getValues(contents.elements), getValues(host));
  EXPECT_EQ(contents.firstDamage, lastRow + 128);
}

} // namespace
