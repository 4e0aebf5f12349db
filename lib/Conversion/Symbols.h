//===- Symbols.h - Names that C and PTX accept ------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_SYMBOLS_H
#define TILEGEMM_CONVERSION_SYMBOLS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

namespace tilegemm {

/// `name` as an identifier, distinct for each name. Other bytes become `_x` and
/// two hexadecimal digits. A long name is cut, and ends in `_xx` and its hash.
inline std::string toIdentifier(llvm::StringRef name) {
  constexpr size_t kMaxLength = 200, kHashBytes = 16;
  std::string result;
  for (auto [index, c] : llvm::enumerate(name)) {
    bool plain = llvm::isAlpha(c) || (llvm::isDigit(c) && index != 0) ||
                 (c == '_' && !name.substr(index).starts_with("_x"));
    result += plain ? std::string(1, c) : "_x" + llvm::toHex({&c, 1});
  }
  if (result.size() <= kMaxLength)
    return result;
  auto hash = llvm::SHA256::hash(llvm::arrayRefFromStringRef(name));
  std::string suffix =
      "_xx" + llvm::toHex(llvm::ArrayRef(hash).take_front(kHashBytes));
  return result.substr(0, kMaxLength - suffix.size()) + suffix;
}

/// The symbol of the entry that a function is compiled to.
inline std::string getEntrySymbol(llvm::StringRef function) {
  return "tilegemm_" + toIdentifier(function);
}

} // namespace tilegemm

#endif // TILEGEMM_CONVERSION_SYMBOLS_H
