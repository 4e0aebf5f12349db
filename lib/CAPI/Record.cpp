//===- Record.cpp - Strings under a checksum ------------------------------===//

#include "CAPI/Record.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::capi;

/// The magic number, and version 1.
constexpr StringRef kHeader("TGKC\1\0\0\0", 8);
constexpr size_t kSizeBytes = sizeof(uint64_t);

static std::string encodeSize(StringRef string) {
  std::string bytes(kSizeBytes, '\0');
  support::endian::write64le(bytes.data(), string.size());
  return bytes;
}

std::string capi::getDigest(ArrayRef<StringRef> strings) {
  BLAKE3 hash;
  for (StringRef string : strings) {
    hash.update(encodeSize(string));
    hash.update(string);
  }
  return toStringRef(hash.final()).str();
}

std::string capi::encodeRecord(const Record &record, StringRef key) {
  std::string body;
  for (const std::string &field : record)
    body.append(encodeSize(field)).append(field);
  return kHeader.str() + getDigest({key, body}) + body;
}

std::optional<Record> capi::decodeRecord(StringRef bytes, StringRef key) {
  if (!bytes.consume_front(kHeader) ||
      !bytes.consume_front(getDigest({key, bytes.substr(LLVM_BLAKE3_OUT_LEN)})))
    return std::nullopt;
  Record record;
  while (bytes.size() >= kSizeBytes) {
    uint64_t size = support::endian::read64le(bytes.data());
    bytes = bytes.drop_front(kSizeBytes);
    record.emplace_back(bytes.take_front(size));
    bytes = bytes.substr(size);
  }
  return record;
}
