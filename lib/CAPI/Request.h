//===- Request.h - What the worker is asked, and answers --------*- C++ -*-===//

#ifndef TILEGEMM_CAPI_REQUEST_H
#define TILEGEMM_CAPI_REQUEST_H

#include "CAPI/Record.h"

#include "tilegemm/Runtime/Runtime.h"
#include "llvm/Support/Error.h"

namespace tilegemm::capi {

/// The product that holds a program. Any other is a text.
constexpr llvm::StringLiteral kObjectProduct = "object";
/// The fields of that product, and of a text, as replied and cached.
enum Field { kWarningsField, kBodyField, kSymbolField, kSignatureField };

constexpr llvm::StringLiteral kTextProducts[] = {
    "problem", "tile", "pipeline", "thread", "nvvm", "llvm", "ptx"};

/// The devices that are not a compute capability, such as "90".
constexpr llvm::StringLiteral kSimulator = "simulator", kAnyGpu = "any";

/// A signature is two bytes for each argument, its TileGemmType and its role,
/// and then the same for each result.
enum Role : char {
  kReadTensor = 'r',
  kWrittenTensor = 'w',
  kScalar = 's',
  kFlag = 'f',
  kResult = 'o',
};

/// Beside the source, all that a product depends on.
struct Request {
  std::string product, device;
  std::string function, target, schedule, tf32 = "false";
  std::string batchInvariant = "false", fastAccumulation = "false";
  /// A tuning database that was asked for, or else that of the device's model.
  std::string tuning, ownTuning;

  /// Sets a field from one of tilegemmCompile's options.
  llvm::Error setOption(llvm::StringRef option);
  /// For a device that may be null, once the target is set.
  void setDevice(const TileGemmDevice *gpu);

  Record toRecord() const {
    return {product, device,         function,         target, schedule,
            tf32,    batchInvariant, fastAccumulation, tuning, ownTuning};
  }
  static std::optional<Request> fromRecord(const Record &fields);
};

/// Tells this build of the library from every other.
llvm::StringRef getBuildId();

} // namespace tilegemm::capi

#endif // TILEGEMM_CAPI_REQUEST_H
