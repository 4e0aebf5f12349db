//===- Symbols.h - Names that C and PTX accept ------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_SYMBOLS_H
#define TILEGEMM_CONVERSION_SYMBOLS_H

#include "llvm/ADT/StringExtras.h"

namespace tilegemm {

/// `name` as an identifier, distinct for each name. Other bytes become `_x` and
/// two hexadecimal digits.
inline std::string toIdentifier(llvm::StringRef name) {
  std::string result;
  for (auto [index, c] : llvm::enumerate(name)) {
    bool plain = llvm::isAlpha(c) || (llvm::isDigit(c) && index != 0) ||
                 (c == '_' && !name.substr(index).starts_with("_x"));
    result += plain ? std::string(1, c) : "_x" + llvm::toHex({&c, 1});
  }
  return result;
}

/// The symbol of the entry that a function is compiled to.
inline std::string getEntrySymbol(llvm::StringRef function) {
  return "tilegemm_" + toIdentifier(function);
}

} // namespace tilegemm

#endif // TILEGEMM_CONVERSION_SYMBOLS_H
