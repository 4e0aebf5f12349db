//===- Roofline.h - The least time that a GPU could take --------*- C++ -*-===//
//
// Peaks are at the GPU's highest clock, which it seldom holds under load.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_ROOFLINE_H
#define TILEGEMM_EXECUTION_ROOFLINE_H

#include "Execution/Elements.h"
#include "Execution/GpuTimer.h"

#include <optional>

namespace tilegemm::exec {

struct Work {
  double multiplyAdds, bytes;
  ElementType operandType;
  bool tf32;
};

/// The longer of the times for arithmetic and for memory. Absent for a GPU
/// whose peak is unknown.
std::optional<double> getRooflineSeconds(const GpuProperties &gpu,
                                         const Work &work);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_ROOFLINE_H
