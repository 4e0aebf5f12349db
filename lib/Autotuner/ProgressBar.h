//===- ProgressBar.h - One line that is redrawn -----------------*- C++ -*-===//

#ifndef TILEGEMM_AUTOTUNER_PROGRESSBAR_H
#define TILEGEMM_AUTOTUNER_PROGRESSBAR_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

namespace tilegemm::autotune {

class ProgressBar {
public:
  /// With no stream it draws nothing.
  explicit ProgressBar(llvm::raw_ostream *os) : os(os) {}
  ProgressBar(const ProgressBar &) = delete;
  ProgressBar &operator=(const ProgressBar &) = delete;
  ~ProgressBar() { erase(); }

  void draw(double share, const llvm::Twine &text) {
    constexpr int kWidth = 20;
    auto filled = static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth);
    std::string bar(kWidth, '.');
    redraw(("[" + bar.replace(0, filled, filled, '#') + "] " + text).str());
  }
  /// Leaves the cursor at the start of an empty line.
  void erase() {
    if (length == 0)
      return;
    redraw("");
    *os << '\r';
  }

private:
  void redraw(const std::string &line) {
    if (!os)
      return;
    *os << '\r' << llvm::left_justify(line, length);
    length = line.size();
  }

  llvm::raw_ostream *os;
  size_t length = 0;
};

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_PROGRESSBAR_H
