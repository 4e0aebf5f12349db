//===- Harness.h - Runs a few lines of NVVM on the simulator ----*- C++ -*-===//
//
// A test gives the body of a kernel, which may use these values:
//
//   %in, %out, %map   two buffers, and a tensor map
//   %tid, %block      the indices of the thread and of its block
//   %first            whether %tid is 0
//   %c7, %l7, %s7     7 as an i32 and as an i64, and shared memory at offset 7
//   %all              a mask of all lanes
//
// and the types !g, !s and !c for global, shared and shared::cluster pointers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TEST_SIMULATOR_HARNESS_H
#define TILEGEMM_TEST_SIMULATOR_HARNESS_H

#include "Runtime/Backend.h"
#include "Simulator/Simulator.h"

#include <gtest/gtest.h>

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace tilegemm::sim {

class KernelTest : public testing::Test {
protected:
  static constexpr int kBufferBytes = 1 << 16;

  struct Buffer {
    template <typename T>
    T get(size_t index) const {
      T value;
      std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
      return value;
    }
    template <typename T>
    void set(size_t index, T value) {
      std::memcpy(bytes + index * sizeof(T), &value, sizeof(T));
    }

    alignas(256) char bytes[kBufferBytes] = {};
  };

  /// Returns the fault, or "". The body's first line is line 1 of "test".
  std::string run(const std::string &body);
  /// Expects the same fault, or none if `text` is empty, under every timing.
  void expectFault(const std::string &body, const std::string &text);
  void expectClean(const std::string &body) { expectFault(body, ""); }

  /// Maps a matrix of 16-bit elements at the start of `buffer`.
  void mapMatrix(Buffer &buffer, uint64_t rows, uint64_t columns,
                 uint32_t boxRows, uint32_t boxColumns, int swizzleBytes);

  Options options;
  Statistics statistics;
  int threads = 32, clusterSize = 1, clusters = 1;
  bool dependent = false;
  Buffer in, out;
  TileGemmView inView = {in.bytes, TILEGEMM_I8, 1, {kBufferBytes}, {1}};
  std::optional<TileGemmTensorMapRecipe> map;
};

/// Replaces each `from` in `text`, which must have one.
std::string replace(std::string text, const std::string &from,
                    const std::string &to);

/// Runs `code` on the threads for which the i1 `condition` is true.
std::string onlyIf(const std::string &condition, const std::string &code);

/// Stores the `count` fields of the struct `%d` at `%out[%tid * count]`.
std::string storeFields(const std::string &type, int count);

/// A struct of `count` fields.
std::string getStruct(const std::string &type, int count);

} // namespace tilegemm::sim

#endif // TILEGEMM_TEST_SIMULATOR_HARNESS_H
