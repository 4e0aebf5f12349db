//===- Roofline.cpp - The least time that a GPU could take ----------------===//
//
// The rates are those of dense products with f32 sums on the data-centre part
// of each generation. GeForce cards reach half of the tensor rate.
//
//===----------------------------------------------------------------------===//

#include "Execution/Roofline.h"

#include "llvm/ADT/STLExtras.h"

using namespace tilegemm;
using namespace tilegemm::exec;

namespace {
/// Multiply-adds per multiprocessor and clock.
struct Rates {
  int major, minor;
  int f16, tf32, f32, f64, i8, f8;
};
// A type that a generation lacks has the rate of the one that stands in for it.
constexpr Rates kRates[] = {
    {7, 5, 512, 64, 64, 2, 1024, 512},
    {8, 0, 1024, 512, 64, 64, 2048, 1024},
    {8, 6, 512, 256, 128, 2, 1024, 512},
    {8, 9, 512, 256, 128, 2, 1024, 1024},
    {9, 0, 2048, 1024, 128, 128, 4096, 4096},
    {10, 0, 4096, 2048, 128, 64, 8192, 8192},
    {12, 0, 512, 256, 128, 2, 1024, 1024},
};
} // namespace

static int getRate(const Rates &rates, const Work &work) {
  switch (work.operandType) {
  case TILEGEMM_F16:
  case TILEGEMM_BF16:
    return rates.f16;
  case TILEGEMM_F8E4M3:
  case TILEGEMM_F8E5M2:
    return rates.f8;
  case TILEGEMM_I8:
    return rates.i8;
  case TILEGEMM_F64:
    return rates.f64;
  default:
    return work.tf32 ? rates.tf32 : rates.f32;
  }
}

std::optional<double> exec::getRooflineSeconds(const GpuProperties &gpu,
                                               const Work &work) {
  const Rates *rates = llvm::find_if(kRates, [&](const Rates &entry) {
    return entry.major == gpu.major && entry.minor == gpu.minor;
  });
  if (rates == std::end(kRates) || gpu.clockHertz <= 0 ||
      gpu.memoryBytesPerSecond <= 0)
    return std::nullopt;
  double peak = gpu.clockHertz * gpu.multiprocessors * getRate(*rates, work);
  return std::max(work.multiplyAdds / peak,
                  work.bytes / gpu.memoryBytesPerSecond);
}
