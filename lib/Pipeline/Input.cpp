//===- Input.cpp - Reading a module ---------------------------------------===//

#include "Pipeline/Input.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"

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
      for (++i; i < text.size() && text[i] != '"' && text[i] != '\n'; ++i)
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

std::unique_ptr<llvm::MemoryBuffer> tilegemm::readInput(StringRef path,
                                                        MLIRContext &context) {
  std::string error;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &error);
  if (!file) {
    emitError(UnknownLoc::get(&context), error);
    return nullptr;
  }
  if (isBytecode(*file))
    return file;

  StringRef text = file->getBuffer(), name = file->getBufferIdentifier();
  bool hasMark = text.consume_front("\xEF\xBB\xBF");
  if (std::optional<size_t> at = findDeepBracket(text)) {
    StringRef before = text.take_front(*at);
    emitError(FileLineColLoc::get(&context, name, before.count('\n') + 1,
                                  *at - before.rfind('\n')))
        << "brackets are nested more than " << kMaxNesting << " deep";
    return nullptr;
  }
  if (hasMark)
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  return file;
}

OwningOpRef<ModuleOp> tilegemm::parseInput(StringRef path,
                                           llvm::SourceMgr &sources,
                                           MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> file = readInput(path, context);
  if (!file)
    return nullptr;
  sources.AddNewSourceBuffer(std::move(file), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}
