//===- Record.h - Strings under a checksum ----------------------*- C++ -*-===//
//
// The form of a cache entry, and of the worker's reply. Numbers are
// little-endian.
//
//   "TGKC"  version: u32  digest: 32 bytes  (size: u64  bytes)...
//
// The digest covers a key and all that follows it, so a record that is cut,
// damaged or filed under another key does not decode.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CAPI_RECORD_H
#define TILEGEMM_CAPI_RECORD_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace tilegemm::capi {

using Record = std::vector<std::string>;

/// 32 bytes that tell lists of strings apart.
std::string getDigest(llvm::ArrayRef<llvm::StringRef> strings);

std::string encodeRecord(const Record &record, llvm::StringRef key = "");
std::optional<Record> decodeRecord(llvm::StringRef bytes,
                                   llvm::StringRef key = "");

} // namespace tilegemm::capi

#endif // TILEGEMM_CAPI_RECORD_H
