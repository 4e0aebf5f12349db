//===- Harness.cpp - Runs a few lines of NVVM on the simulator ------------===//
//
// Wraps a body as a kernel image, and launches it through the backend.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "Simulator/Machine/Fault.h"
#include "tilegemm/Runtime/Runtime.h"
extern "C" {
#include "Runtime/Device.h"
}

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

#include <set>

namespace tilegemm::sim {

std::string replace(std::string text, const std::string &from,
                    const std::string &to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos;
       at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string onlyIf(const std::string &condition, const std::string &code) {
  static int labels = 0;
  return format("\nllvm.cond_br {0}, ^then{1}, ^end{1} ^then{1}: {2} "
                "llvm.br ^end{1} ^end{1}:\n",
                condition, labels++, code);
}

std::string getStruct(const std::string &type, int count) {
  return "!llvm.struct<(" + llvm::join(std::vector(count, type), ", ") + ")>";
}

std::string storeFields(const std::string &type, int count) {
  std::string code;
  for (int i = 0; i < count; ++i)
    code += format(R"(
      %d{0} = llvm.extractvalue %d[{0}] : {1}
      %to{0} = llvm.getelementptr %out[%tid, {0}] : (!g, i32) -> !g, !llvm.array<{2} x {3}>
      llvm.store %d{0}, %to{0} : {3}, !g)",
                   i, getStruct(type, count), count, type);
  return code;
}

static std::string defineConstants(llvm::StringRef body) {
  std::set<std::string> lines;
  llvm::Regex constant("%([cls])([0-9]+)");
  for (llvm::SmallVector<llvm::StringRef> parts; constant.match(body, &parts);
       body = body.substr(parts[0].end() - body.begin()))
    lines.insert(
        parts[1] == "s"
            ? format("{0} = llvm.getelementptr %shared[{1}] : (!s) -> !s, i8",
                     parts[0], parts[2])
            : format("{0} = llvm.mlir.constant({1} : {2}) : {2}", parts[0],
                     parts[2], parts[1] == "c" ? "i32" : "i64"));
  return llvm::join(lines, " ");
}

static std::string makeImage(const std::string &body) {
  std::string head = R"(
    !g = !llvm.ptr<1> !s = !llvm.ptr<3> !c = !llvm.ptr<7>
    gpu.module @kernels {
      llvm.mlir.global external @shared() {addr_space = 3 : i32} : !llvm.array<0 x i8>
      llvm.func @test(%in: !g, %out: !g, %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>})
          attributes {nvvm.kernel} {
        %shared = llvm.mlir.addressof @shared : !s
        %tid = nvvm.read.ptx.sreg.tid.x : i32
        %block = nvvm.read.ptx.sreg.ctaid.x : i32
        %all = llvm.mlir.constant(-1 : i32) : i32
        %none = llvm.mlir.constant(0 : i32) : i32
        %first = llvm.icmp "eq" %tid, %none : i32 )";
  return replace(head, "\n", " ") + defineConstants(body) + " " + body +
         "\nllvm.return }}";
}

std::string KernelTest::run(const std::string &body) {
  std::unique_ptr<TileGemmDevice, decltype(&tilegemmCloseDevice)> device(
      createDevice(options, &statistics), tilegemmCloseDevice);
  alignas(TILEGEMM_TENSOR_MAP_ALIGNMENT) char
      encoded[TILEGEMM_TENSOR_MAP_BYTES] = {};
  if (map)
    if (const char *error =
            device->backend.encodeTensorMap(device->self, encoded, &*map))
      return error;

  std::string image = makeImage(body);
  TileGemmKernel kernel = {{},
                           "test",
                           "sm_90a",
                           image.data(),
                           int64_t(image.size()),
                           TILEGEMM_IMAGE_NVVM,
                           threads,
                           clusterSize,
                           kBufferBytes,
                           dependent};
  TileGemmRegion regions[] = {
      {"in", inView},
      {"out", {out.bytes, TILEGEMM_I8, 1, {kBufferBytes}, {1}}}};
  void *buffers[] = {in.bytes, out.bytes};
  void *parameters[] = {static_cast<void *>(&buffers[0]),
                        static_cast<void *>(&buffers[1]), encoded};
  TileGemmLaunch launch = {&kernel, clusters, parameters, nullptr, regions, 2};
  const char *error = device->backend.launch(device->self, &launch);
  return error ? error : "";
}

void KernelTest::expectFault(const std::string &body, const std::string &text) {
  using enum Options::Timing;
  for (Options::Timing timing : {Early, Late, Random}) {
    options.timing = timing;
    ++options.seed;
    std::string fault = run(body);
    EXPECT_TRUE(text.empty() ? fault.empty()
                             : fault.find(text) != std::string::npos)
        << "expected '" << text << "', but got '" << fault << "'";
  }
}

void KernelTest::mapMatrix(Buffer &buffer, uint64_t rows, uint64_t columns,
                           uint32_t boxRows, uint32_t boxColumns,
                           int swizzleBytes) {
  map = {buffer.bytes,
         2,
         false,
         2,
         swizzleBytes,
         {columns, rows},
         {llvm::alignTo(2 * columns, 16)},
         {boxColumns, boxRows}};
}

} // namespace tilegemm::sim
