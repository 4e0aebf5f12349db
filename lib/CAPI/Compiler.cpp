//===- Compiler.cpp - Compiling from C ------------------------------------===//
//
// A program is an object file from the cache or the worker, linked into this
// process. No MLIR runs here.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/CAPI/Compiler.h"

#include "CAPI/KernelCache.h"
#include "CAPI/Spawn.h"
#include "Execution/Jit.h"
#include "Pipeline/Compiler.h"
#include "Runtime/Backend.h"
#include "Runtime/ElementTypes.h"
#include "Simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

#include <map>
#include <mutex>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::capi;

struct TileGemmProgram {
  std::string source;
  Request request;
  exec::JitFunction entry;
  bool wasCached = false;
  std::vector<TileGemmArgumentInfo> arguments;
  int32_t numResults = 0;

  std::mutex textsMutex;
  std::map<std::string, std::string> texts;
};

static TileGemmStatus fail(TileGemmStatus status, const Twine &message) {
  return TileGemmStatus(tilegemmSetLastError(status, message.str().c_str()));
}

static TileGemmStatus fail(TileGemmStatus status, Error error) {
  return fail(status, toString(std::move(error)));
}

/// Changes when the file does.
static std::string describeFile(const std::string &path) {
  sys::fs::file_status status;
  if (sys::fs::status(path, status))
    return "";
  return std::to_string(status.getSize()) + " " +
         std::to_string(sys::toTimeT(status.getLastModificationTime()));
}

static std::string readFile(const std::string &path) {
  if (!sys::fs::is_regular_file(path))
    return "";
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  return file ? (*file)->getBuffer().str() : "";
}

static std::string getKey(const Request &request, StringRef source) {
  auto getVariable = [](StringRef name) {
    return sys::Process::GetEnv(name).value_or("");
  };
  // Unless a variable names another, libdevice is the one beside ptxas.
  Record fields = request.toRecord();
  fields.push_back(describeFile(findPtxas()));
  fields.push_back(describeFile(getVariable("TILEGEMM_LIBDEVICE")));
  fields.push_back(describeFile(getVariable("CUDA_HOME") +
                                "/nvvm/libdevice/libdevice.10.bc"));
  fields.push_back(readFile(request.tuning));
  fields.push_back(readFile(request.ownTuning));
  return getDigest({getBuildId(), encodeRecord(fields), source});
}

static TileGemmStatus obtain(const Request &request, StringRef source,
                             Record &fields, bool &wasCached) {
  Expected<KernelCache> cache = KernelCache::fromEnvironment();
  if (!cache)
    return fail(TILEGEMM_INVALID_ARGUMENT, cache.takeError());
  std::string key = getKey(request, source);
  std::optional<Record> entry = cache->load(key);
  wasCached = entry.has_value();
  if (entry) {
    fields = std::move(*entry);
    return TILEGEMM_SUCCESS;
  }
  Expected<Reply> reply = runWorker(request, source);
  if (!reply)
    return fail(TILEGEMM_COMPILE_ERROR, reply.takeError());
  // A tuner may have changed the database meanwhile.
  if (reply->isFromThisBuild && !getBuildId().empty() &&
      key == getKey(request, source))
    cache->store(key, reply->fields);
  fields = std::move(reply->fields);
  return TILEGEMM_SUCCESS;
}

static void decodeSignature(StringRef bytes, TileGemmProgram &program) {
  for (; bytes.size() >= 2; bytes = bytes.drop_front(2)) {
    auto role = Role(bytes[1]);
    if (role == kResult) {
      ++program.numResults;
      continue;
    }
    program.arguments.push_back(
        {.dtype = role == kFlag ? DLDataType{TILEGEMM_DL_BOOL, 8, 1}
                                : tilegemmGetTypeInfo(bytes[0])->dtype,
         .isScalar = role == kScalar || role == kFlag,
         .isWritten = role == kWrittenTensor});
  }
}

TileGemmStatus tilegemmOpenSimulator(TileGemmDevice **device) {
  if (!device)
    return fail(TILEGEMM_INVALID_ARGUMENT, "there is no place for the device");
  *device = sim::createDevice({}, /*statistics=*/nullptr);
  return *device ? TILEGEMM_SUCCESS
                 : fail(TILEGEMM_DEVICE_ERROR, "out of host memory");
}

TileGemmStatus tilegemmCompile(const void *source, size_t sourceBytes,
                               const TileGemmDevice *device,
                               const char *const *options,
                               TileGemmProgram **program) try {
  if (!program)
    return fail(TILEGEMM_INVALID_ARGUMENT, "there is no place for the program");
  *program = nullptr;
  if (!source)
    return fail(TILEGEMM_INVALID_ARGUMENT, "the source is null");

  auto result = std::make_unique<TileGemmProgram>();
  result->source.assign(static_cast<const char *>(source), sourceBytes);
  Request &request = result->request;
  for (; options && *options; ++options)
    if (Error error = request.setOption(*options))
      return fail(TILEGEMM_INVALID_ARGUMENT, std::move(error));
  request.product = kObjectProduct;
  request.setDevice(device);
  if (device && request.tuning.empty())
    request.ownTuning = findTuning(tilegemmGetDeviceInfo(device)->name);

  Record fields;
  if (TileGemmStatus status =
          obtain(request, result->source, fields, result->wasCached))
    return status;
  if (Error error =
          exec::linkEntry(fields.at(kBodyField), fields.at(kSymbolField))
              .moveInto(result->entry))
    return fail(TILEGEMM_COMPILE_ERROR, std::move(error));
  decodeSignature(fields.at(kSignatureField), *result);
  result->texts["warnings"] = fields[kWarningsField];
  *program = result.release();
  return TILEGEMM_SUCCESS;
} catch (const std::exception &exception) {
  return fail(TILEGEMM_COMPILE_ERROR, exception.what());
}

void tilegemmDestroyProgram(TileGemmProgram *program) { delete program; }

TileGemmEntry tilegemmGetEntry(const TileGemmProgram *program) {
  return program ? reinterpret_cast<TileGemmEntry>(program->entry.get())
                 : nullptr;
}

bool tilegemmWasCached(const TileGemmProgram *program) {
  return program && program->wasCached;
}

int32_t tilegemmGetNumArguments(const TileGemmProgram *program) {
  return program ? program->arguments.size() : 0;
}

int32_t tilegemmGetNumResults(const TileGemmProgram *program) {
  return program ? program->numResults : 0;
}

const TileGemmArgumentInfo *
tilegemmGetArgumentInfo(const TileGemmProgram *program, int32_t index) {
  return index >= 0 && index < tilegemmGetNumArguments(program)
             ? &program->arguments[index]
             : nullptr;
}

TileGemmStatus tilegemmGetText(TileGemmProgram *program, const char *name,
                               const char **text) try {
  if (!program || !name || !text)
    return fail(TILEGEMM_INVALID_ARGUMENT,
                "the program, the name or the place for the text is null");
  *text = nullptr;
  std::scoped_lock lock(program->textsMutex);
  if (!program->texts.contains(name)) {
    if (!is_contained(kTextProducts, StringRef(name)))
      return fail(TILEGEMM_INVALID_ARGUMENT,
                  "there is no text '" + Twine(name) + "'; there are " +
                      join(ArrayRef(kTextProducts), ", ") + " and warnings");
    Request request = program->request;
    request.product = name;
    Record fields;
    bool wasCached = false;
    if (TileGemmStatus status =
            obtain(request, program->source, fields, wasCached))
      return status;
    program->texts[name] = std::move(fields.at(kBodyField));
  }
  *text = program->texts[name].c_str();
  return TILEGEMM_SUCCESS;
} catch (const std::exception &exception) {
  return fail(TILEGEMM_COMPILE_ERROR, exception.what());
}
