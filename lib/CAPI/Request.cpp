//===- Request.cpp - What the worker is asked, and answers ----------------===//

#include "CAPI/Request.h"

#include "Pipeline/Compiler.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <link.h>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::capi;

Error Request::setOption(StringRef option) {
  auto [name, value] = option.split('=');
  std::string *field = StringSwitch<std::string *>(name)
                           .Case("function", &function)
                           .Case("target", &target)
                           .Case("schedule", &schedule)
                           .Case("tf32", &tf32)
                           .Case("batch-invariant", &batchInvariant)
                           .Case("fast-accumulation", &fastAccumulation)
                           .Case("tuning", &tuning)
                           .Default(nullptr);
  if (!field || !option.contains('='))
    return createStringError(
        "unknown option '" + option +
        "'; the options are function=, target=, "
        "schedule=, tf32=, fast-accumulation=, batch-invariant= and tuning=");
  if (is_contained({&tf32, &fastAccumulation, &batchInvariant}, field) &&
      value != "true" && value != "false")
    return createStringError(name + " must be true or false, not '" + value +
                             "'");
  *field = value;
  return Error::success();
}

void Request::setDevice(const TileGemmDevice *gpu) {
  const TileGemmDeviceInfo *info = gpu ? tilegemmGetDeviceInfo(gpu) : nullptr;
  if (info && info->location.device_type == kDLCPU)
    device = kSimulator;
  // Any GPU where possible, so that a machine with none can fill the cache.
  else if (!info || cubinRunsOn(target, info->major, info->minor))
    device = kAnyGpu;
  else
    device = std::to_string(info->major * 10 + info->minor);
}

std::optional<Request> Request::fromRecord(const Record &fields) {
  if (fields.size() != Request().toRecord().size())
    return std::nullopt;
  return Request{fields[0], fields[1], fields[2], fields[3], fields[4],
                 fields[5], fields[6], fields[7], fields[8], fields[9]};
}

/// The ELF header of the library that holds this code; the linker defines it.
extern "C" [[gnu::visibility("hidden")]] const ElfW(Ehdr)
    __ehdr_start; // NOLINT(readability-identifier-naming)

StringRef capi::getBuildId() {
  const char *base = reinterpret_cast<const char *>(&__ehdr_start);
  for (const ElfW(Phdr) &segment : ArrayRef(
           reinterpret_cast<const ElfW(Phdr) *>(base + __ehdr_start.e_phoff),
           __ehdr_start.e_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    for (size_t offset = 0; offset < segment.p_memsz;) {
      const char *start = base + segment.p_vaddr + offset;
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(start);
      size_t head = alignTo(sizeof *note + note->n_namesz, segment.p_align);
      if (note->n_type == NT_GNU_BUILD_ID)
        return {start + head, note->n_descsz};
      offset += alignTo(head + note->n_descsz, segment.p_align);
    }
  }
  return {};
}
