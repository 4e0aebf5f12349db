//===- Input.cpp - Reading a module ---------------------------------------===//

#include "Pipeline/Input.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

/// The parser recurses, and overflows a stack of 1 MiB at about 400 regions.
constexpr int kMaxNesting = 256;

/// The offset of the first bracket that is nested too deeply, if there is one.
static std::optional<size_t> findDeepBracket(StringRef text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    StringRef rest = text.drop_front(i);
    if (rest.starts_with("//")) {
      i += std::min(rest.find('\n'), rest.size());
    } else if (rest.front() == '"') {
      while (++i < text.size() && text[i] != '"' && text[i] != '\n')
        i += text[i] == '\\' ? 1 : 0;
    } else if (rest.starts_with("->") || rest.starts_with(">=") ||
               rest.starts_with("<=")) {
      ++i;
    } else if (StringRef("([{<").contains(rest.front())) {
      if (++depth > kMaxNesting)
        return i;
    } else if (StringRef(")]}>").contains(rest.front())) {
      depth = std::max(depth - 1, 0);
    }
  }
  return std::nullopt;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
tilegemm::readInput(StringRef path) {
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &error);
  if (!file)
    return llvm::createStringError(error);
  if (isBytecode(*file))
    return file;

  StringRef text = file->getBuffer(), name = file->getBufferIdentifier();
  bool hasMark = text.consume_front("\xEF\xBB\xBF");
  if (std::optional<size_t> at = findDeepBracket(text)) {
    StringRef before = text.take_front(*at);
    return llvm::createStringError(
        llvm::formatv("{0}:{1}:{2}: brackets are nested more than {3} deep",
                      name, before.count('\n') + 1, *at - before.rfind('\n'),
                      kMaxNesting)
            .str());
  }
  if (hasMark)
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return file;
}

OwningOpRef<ModuleOp> tilegemm::parseInput(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context) {
  auto file = readInput(path);
  if (!file) {
    emitError(UnknownLoc::get(&context), toString(file.takeError()));
    return nullptr;
  }
  sources.AddNewSourceBuffer(std::move(*file), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}
