//===- Input.cpp - Reading a module ---------------------------------------===//
//
// Limits are checked on the source, then on the parsed IR, and only then does
// the verifier run.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/Input.h"

#include "Pipeline/InputLimits.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/thread.h"

using namespace mlir;
using namespace tilegemm;
namespace fs = llvm::sys::fs;

/// Weights in text take two bytes for each of theirs.
constexpr uint64_t kMaxInputGiB = 32, kMaxInputBytes = kMaxInputGiB << 30;

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

static llvm::Error refuseSize() {
  return llvm::createStringError("it is larger than " + Twine(kMaxInputGiB) +
                                 " GiB");
}

static llvm::Expected<Buffer> readStream(fs::file_t file, StringRef name) {
  constexpr size_t kChunk = 1 << 16;
  SmallVector<char, 0> bytes;
  while (bytes.size() <= kMaxInputBytes) {
    size_t size = bytes.size();
    bytes.resize_for_overwrite(size + kChunk);
    llvm::Expected<size_t> count =
        fs::readNativeFile(file, MutableArrayRef(bytes).drop_front(size));
    if (!count)
      return count.takeError();
    bytes.truncate(size + *count);
    if (*count == 0)
      return llvm::MemoryBuffer::getMemBufferCopy({bytes.data(), size}, name);
  }
  return refuseSize();
}

static llvm::Expected<Buffer> readBytes(StringRef path) {
  if (path == "-")
    return readStream(fs::getStdinHandle(), "<stdin>");
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return file.takeError();
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  fs::file_status status;
  if (std::error_code error = fs::status(*file, status))
    return llvm::errorCodeToError(error);
  if (!fs::is_regular_file(status))
    return readStream(*file, path);
  if (status.getSize() > kMaxInputBytes)
    return refuseSize();
  return llvm::errorOrToExpected(
      llvm::MemoryBuffer::getOpenFile(*file, path, status.getSize()));
}

/// The reader of bytecode wants its buffer as aligned as any resource in it.
static Buffer realign(Buffer file) {
  constexpr llvm::Align kAlignment = llvm::Align::Constant<4096>();
  if (!isBytecode(*file) || isAddrAligned(kAlignment, file->getBufferStart()))
    return file;
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      file->getBufferSize(), file->getBufferIdentifier(), kAlignment);
  llvm::copy(file->getBuffer(), copy->getBufferStart());
  return copy;
}

/// Gives null after a diagnostic.
static Buffer readSource(StringRef path, MLIRContext &context) {
  auto refuse = [&](const Twine &reason) {
    emitError(UnknownLoc::get(&context))
        << "cannot open input file '" << path << "': " << reason;
    return nullptr;
  };
  Buffer file;
  if (llvm::Error error = readBytes(path).moveInto(file))
    return refuse(toString(std::move(error)));
  StringRef text = file->getBuffer();
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return refuse("it is UTF-16; save it as UTF-8");
  if (text.consume_front("\xEF\xBB\xBF"))
    file =
        llvm::MemoryBuffer::getMemBufferCopy(text, file->getBufferIdentifier());
  if (failed(checkSourceLimits(*file, context)))
    return nullptr;
  return realign(std::move(file));
}

//===----------------------------------------------------------------------===//
// Removed ops
//===----------------------------------------------------------------------===//

/// The error for an op that MLIR removed, if `name` is one.
static std::optional<std::string> describeRemovedOp(StringRef name) {
  StringRef rest = name;
  if (!rest.consume_front("linalg."))
    return std::nullopt;
  bool isBatched = rest.consume_front("batch_");
  bool transposesA = rest == "matmul_transpose_a";
  if (!transposesA && rest != "matmul_transpose_b")
    return std::nullopt;
  auto formatMap = [&](StringRef indices) {
    return llvm::formatv("affine_map<({0}m, n, k) -> ({0}{1})>",
                         isBatched ? "b, " : "", indices)
        .str();
  };
  return llvm::formatv(
      "'{0}' was removed from MLIR; write "
      "'linalg.{1}matmul indexing_maps = [{2}, {3}, {4}]'",
      name, isBatched ? "batch_" : "", formatMap(transposesA ? "k, m" : "m, k"),
      formatMap(transposesA ? "k, n" : "n, k"), formatMap("m, n"));
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

namespace {
enum class Verdict {
  Parsed,
  /// The parser's own diagnostics say why.
  Malformed,
  /// Ours do.
  Refused,
};
} // namespace

static Verdict parse(const llvm::SourceMgr &sources, MLIRContext &context,
                     Block &block, LocationAttr &fileLocation,
                     bool showsParserErrors) {
  std::optional<std::pair<Location, std::string>> refusal;
  auto intercept = [&](Diagnostic &diagnostic) {
    // Such as "custom op 'linalg.matmul_transpose_a' is unknown".
    std::string text = diagnostic.str();
    StringRef quoted = StringRef(text).split('\'').second.split('\'').first;
    if (std::optional<std::string> message = describeRemovedOp(quoted))
      refusal.emplace(diagnostic.getLocation(), *message);
    return success(refusal || !showsParserErrors);
  };
  // IR that is too deep to walk is too deep to destroy, and is then leaked.
  auto parsed = std::make_unique<Block>();
  bool isParsed = false;
  auto runParser = [&] {
    ScopedDiagnosticHandler handler(&context, intercept);
    isParsed = succeeded(parseSourceFile(sources, parsed.get(),
                                         {&context, /*verifyAfterParse=*/false},
                                         &fileLocation));
  };
  std::optional<unsigned> stackBytes =
      getParserStackBytes(*sources.getMemoryBuffer(sources.getMainFileID()));
  llvm::thread(stackBytes, runParser).join();

  if (std::optional<Excess> excess = findExcess(*parsed)) {
    auto place = dyn_cast<FileLineColLoc>(excess->op->getLoc());
    emitError(place ? place : fileLocation, excess->message);
    llvm::BuryPointer(std::move(parsed));
    return Verdict::Refused;
  }
  // In generic form or bytecode, any name parses.
  parsed->walk([&](Operation *op) {
    if (auto message = describeRemovedOp(op->getName().getStringRef()))
      refusal = refusal.value_or(std::pair(op->getLoc(), *message));
  });
  if (refusal) {
    emitError(refusal->first, refusal->second);
    return Verdict::Refused;
  }
  block.getOperations().splice(block.end(), parsed->getOperations());
  return isParsed ? Verdict::Parsed : Verdict::Malformed;
}

OwningOpRef<ModuleOp> tilegemm::parseInput(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context) {
  Buffer file = readSource(path, context);
  if (!file)
    return nullptr;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  Block block;
  LocationAttr location;
  if (parse(sources, context, block, location, /*showsParserErrors=*/true) !=
      Verdict::Parsed)
    return nullptr;

  OwningOpRef<ModuleOp> module;
  if (llvm::hasSingleElement(block) && isa<ModuleOp>(block.front())) {
    module = cast<ModuleOp>(block.front());
    module.get()->remove();
  } else {
    module = ModuleOp::create(location);
    Block *body = module->getBody();
    body->getOperations().splice(body->end(), block.getOperations());
  }
  return succeeded(verify(*module)) ? std::move(module) : nullptr;
}

Buffer tilegemm::readInput(StringRef path, const DialectRegistry &registry) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  Buffer file = readSource(path, context);
  if (!file)
    return nullptr;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*file), SMLoc());
  Block block;
  LocationAttr location;
  if (parse(sources, context, block, location, /*showsParserErrors=*/false) ==
      Verdict::Refused)
    return nullptr;
  return file;
}
