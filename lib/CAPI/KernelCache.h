//===- KernelCache.h - Compiled programs on disk ----------------*- C++ -*-===//
//
// A folder with one record in each file. It takes no locks: a file appears by
// being renamed, and a reader believes only what its checksum vouches for.
// Nothing here fails; at worst a program is compiled again.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CAPI_KERNELCACHE_H
#define TILEGEMM_CAPI_KERNELCACHE_H

#include "CAPI/Record.h"

#include "llvm/Support/Error.h"

namespace tilegemm::capi {

class KernelCache {
public:
  /// The cache that the environment asks for. Fails if it cannot be understood.
  static llvm::Expected<KernelCache> fromEnvironment();

  /// A key is the result of getDigest.
  std::optional<Record> load(llvm::StringRef key) const;
  void store(llvm::StringRef key, const Record &record) const;

private:
  bool isUsable() const;
  std::string getPath(llvm::StringRef key) const;
  /// Removes the entries that were used longest ago, and abandoned files.
  void trim() const;

  /// Empty if there is to be no cache.
  std::string folder;
  uint64_t maxBytes = 0;
};

} // namespace tilegemm::capi

#endif // TILEGEMM_CAPI_KERNELCACHE_H
