//===- InputLimits.cpp - What input is too deep to read -------------------===//

#include "Pipeline/InputLimits.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/Encoding.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>

using namespace mlir;
using namespace tilegemm;

/// The parser overflows a stack of 1 MiB at about 400 regions.
constexpr int kMaxNesting = 256;
constexpr int kMaxOperators = 512;
/// A location holds a front end's whole call stack.
constexpr int kMaxAttributeDepth = 1024;
/// A few aliases that each name the last one twice would never finish printing.
constexpr int64_t kMaxAttributeParts = 1 << 24;
/// Of bytecode, without its attributes and resources: some millions of ops.
constexpr size_t kMaxOpMiB = 48;

static std::string describeDeepAttribute() {
  return llvm::formatv(
      "an attribute, type or location is nested more than {0} deep",
      kMaxAttributeDepth);
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

namespace {
struct TextExcess {
  size_t offset;
  std::string message;
};

struct Bracket {
  /// Only these can hold an affine expression.
  bool isRoundOrSquare;
  /// The operators since the last comma, and the most between any two.
  int operators = 0, mostOperators = 0;
};
} // namespace

static bool isInName(char c) {
  return llvm::isAlnum(c) || StringRef("_$.").contains(c);
}

/// The length of the token, comment or string that `text` starts with.
static size_t measureToken(StringRef text) {
  if (text.starts_with("//"))
    return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with("->") || text.starts_with(">=") ||
      text.starts_with("<="))
    return 2;
  if (isInName(text.front()))
    return text.take_while(isInName).size();
  if (text.front() != '"')
    return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\n')
    end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

static bool isOperator(StringRef token) {
  // The lexer ends a number where a name starts.
  return llvm::is_contained({"+", "-", "*"}, token) || token.contains("mod") ||
         token.contains("div");
}

static std::optional<TextExcess> findTextExcess(StringRef text) {
  SmallVector<Bracket> open = {{false}};
  for (size_t at = 0, length; at < text.size(); at += length) {
    length = measureToken(text.drop_front(at));
    StringRef token = text.substr(at, length);
    auto isOneOf = [&](StringRef set) {
      return length == 1 && set.contains(token.front());
    };
    Bracket &inner = open.back();
    if (isOneOf("([{<")) {
      if (open.size() > kMaxNesting)
        return TextExcess{at, llvm::formatv("brackets are nested more than {0} "
                                            "deep",
                                            kMaxNesting)};
      open.push_back({isOneOf("(["), isOneOf("(") ? inner.operators : 0});
    } else if (isOneOf(")]}>") && open.size() > 1) {
      Bracket closed = open.pop_back_val();
      if (isOneOf(")") && open.back().isRoundOrSquare)
        open.back().operators =
            std::max(closed.operators, closed.mostOperators);
    } else if (isOneOf(",")) {
      inner.mostOperators = std::max(inner.mostOperators, inner.operators);
      inner.operators = 0;
    } else if (inner.isRoundOrSquare && token.front() != '"' &&
               token.front() != '/' && isOperator(token) &&
               ++inner.operators > kMaxOperators) {
      return TextExcess{at, llvm::formatv("an expression has more than {0} "
                                          "operators",
                                          kMaxOperators)};
    }
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Bytecode
//===----------------------------------------------------------------------===//

/// The trailing zeros of the first byte count the bytes that follow.
static uint64_t takeVarInt(StringRef &bytes) {
  size_t length = bytes.empty() ? 0 : std::countr_zero(uint8_t(bytes[0])) + 1;
  StringRef taken = bytes.take_front(length).take_back(8);
  bytes = bytes.substr(length);
  uint64_t value = 0;
  for (char byte : llvm::reverse(taken))
    value = value << 8 | uint8_t(byte);
  return length > 8 ? value : value >> length;
}

/// What is malformed is left for MLIR's reader to report.
static StringRef findSection(StringRef file, bytecode::Section::ID wanted) {
  constexpr size_t kMagicBytes = 4;
  constexpr uint8_t kIsAligned = 0x80;
  StringRef rest = file.substr(kMagicBytes);
  takeVarInt(rest);
  rest = rest.split('\0').second;
  while (!rest.empty()) {
    uint8_t id = rest.front();
    rest = rest.drop_front();
    uint64_t length = takeVarInt(rest);
    if (uint64_t alignment = id & kIsAligned ? takeVarInt(rest) : 0)
      rest = rest.substr(-uint64_t(file.size() - rest.size()) % alignment);
    if ((id & ~kIsAligned) == wanted)
      return rest.take_front(length);
    rest = rest.substr(length);
  }
  return "";
}

namespace {
/// The attributes of a file, and then its types.
class EntryTable {
public:
  explicit EntryTable(StringRef file);
  /// Says what is wrong with an entry, if anything.
  std::optional<std::string> check();

private:
  SmallVector<uint64_t> getParts(uint64_t index) const;
  int measureDepth(uint64_t index, int allowed);

  struct Entry {
    StringRef bytes;
    /// As affine maps are.
    bool isText;
    int depth = 0;
  };
  std::vector<Entry> entries;
  uint64_t numAttributes;
};
} // namespace

EntryTable::EntryTable(StringRef file) {
  StringRef bytes = findSection(file, bytecode::Section::kAttrType);
  StringRef sizes = findSection(file, bytecode::Section::kAttrTypeOffset);
  // After the numbers of attributes and types come groups of one dialect each.
  numAttributes = takeVarInt(sizes);
  takeVarInt(sizes);
  while (!sizes.empty()) {
    takeVarInt(sizes);
    for (uint64_t left = takeVarInt(sizes); left > 0 && !sizes.empty();
         --left) {
      uint64_t sizeAndFlag = takeVarInt(sizes), size = sizeAndFlag >> 1;
      entries.push_back({bytes.take_front(size), !(sizeAndFlag & 1)});
      bytes = bytes.substr(size);
    }
  }
}

/// Reads an entry as one of the builtin dialect's containers. One of another
/// dialect may be misread, which adds a level and no long chain.
SmallVector<uint64_t> EntryTable::getParts(uint64_t index) const {
  enum { Array = 0, Dictionary = 1, CallSite = 10, Fused = 12, Tagged, Name };
  enum { Function = 2, Tuple = 15 };
  StringRef bytes = entries[index].isText ? "" : entries[index].bytes;
  bool isType = index >= numAttributes;
  SmallVector<uint64_t> parts;
  auto take = [&](uint64_t count) {
    for (; count > 0 && !bytes.empty(); --count)
      parts.push_back(takeVarInt(bytes) + (isType ? numAttributes : 0));
  };
  uint64_t kind = takeVarInt(bytes);
  if (isType ? kind == Tuple : kind == Array || kind == Fused) {
    take(takeVarInt(bytes));
  } else if (isType && kind == Function) {
    take(takeVarInt(bytes));
    take(takeVarInt(bytes));
  } else if (!isType && (kind == Dictionary || kind == Tagged)) {
    take(2 * takeVarInt(bytes) + 1);
  } else if (!isType && (kind == CallSite || kind == Name)) {
    take(2);
  }
  return parts;
}

/// Stops descending once the depth exceeds `allowed`.
int EntryTable::measureDepth(uint64_t index, int allowed) {
  if (index >= entries.size() || allowed < 0)
    return 0;
  int &depth = entries[index].depth;
  if (depth > 0)
    return depth;
  depth = 1;
  int deepest = 0;
  for (uint64_t part : getParts(index))
    deepest = std::max(deepest, measureDepth(part, allowed - 1));
  return depth = deepest + 1;
}

/// The reader would survive a deep chain, but in quadratic time.
std::optional<std::string> EntryTable::check() {
  for (auto [index, entry] : llvm::enumerate(entries)) {
    if (auto excess = findTextExcess(entry.isText ? entry.bytes : ""))
      return excess->message;
    if (measureDepth(index, kMaxAttributeDepth) > kMaxAttributeDepth)
      return describeDeepAttribute();
  }
  return std::nullopt;
}

unsigned tilegemm::getParserStackBytes(llvm::MemoryBufferRef source) {
  // A region takes at least 7 bytes, and a few hundred of the stack.
  constexpr unsigned kUsualBytes = 8 << 20, kBytesPerOpByte = 64;
  if (!isBytecode(source))
    return kUsualBytes;
  StringRef ops = findSection(source.getBuffer(), bytecode::Section::kIR);
  return kUsualBytes + kBytesPerOpByte * ops.size();
}

LogicalResult tilegemm::checkSourceLimits(llvm::MemoryBufferRef source,
                                          MLIRContext &context) {
  StringRef text = source.getBuffer(), name = source.getBufferIdentifier();
  if (isBytecode(source)) {
    Location file = FileLineColLoc::get(&context, name, 0, 0);
    if (findSection(text, bytecode::Section::kIR).size() > kMaxOpMiB << 20)
      return emitError(file)
             << "the ops take more than " << kMaxOpMiB << " MiB";
    if (std::optional<std::string> message = EntryTable(text).check())
      return emitError(file, *message);
    return success();
  }
  std::optional<TextExcess> excess = findTextExcess(text);
  if (!excess)
    return success();
  StringRef before = text.take_front(excess->offset);
  return emitError(FileLineColLoc::get(&context, name, before.count('\n') + 1,
                                       excess->offset - before.rfind('\n')),
                   excess->message);
}

//===----------------------------------------------------------------------===//
// Parsed IR
//===----------------------------------------------------------------------===//

namespace {
class AttributeMeter {
public:
  using Node = llvm::PointerUnion<Attribute, Type>;
  /// Says what is wrong with `root`, if anything.
  std::optional<std::string> check(Node root);

private:
  struct Extent {
    int depth = 1;
    int64_t parts = 1;
  };
  DenseMap<Node, Extent> extents;
};
} // namespace

std::optional<std::string> AttributeMeter::check(Node root) {
  SmallVector<Node> stack = {root};
  while (!stack.empty()) {
    Node node = stack.back();
    if (extents.contains(node)) {
      stack.pop_back();
      continue;
    }
    // A node is looked at again once its parts are known.
    Extent extent;
    auto addPart = [&](Node part) {
      auto found = extents.find(part);
      if (found == extents.end())
        return stack.push_back(part);
      extent.depth = std::max(extent.depth, found->second.depth + 1);
      extent.parts += found->second.parts;
    };
    // A mutable node may hold itself, so its parts are not followed.
    auto addParts = [&](auto whole) {
      if (!whole.template hasTrait<detail::StorageUserTrait::IsMutable>())
        whole.walkImmediateSubElements(addPart, addPart);
    };
    if (auto attribute = dyn_cast<Attribute>(node))
      addParts(attribute);
    else
      addParts(cast<Type>(node));
    if (stack.back() != node)
      continue;
    if (extent.depth > kMaxAttributeDepth)
      return describeDeepAttribute();
    if (extent.parts > kMaxAttributeParts)
      return llvm::formatv("an attribute, type or location has more than {0} "
                           "parts",
                           kMaxAttributeParts);
    extents[node] = extent;
  }
  return std::nullopt;
}

std::optional<Excess> tilegemm::findExcess(Block &block) {
  AttributeMeter meter;
  SmallVector<std::pair<Operation *, int>> stack;
  for (Operation &op : block)
    stack.emplace_back(&op, 0);
  while (!stack.empty()) {
    auto [op, depth] = stack.pop_back_val();
    if (depth > kMaxNesting)
      return Excess{op, llvm::formatv("regions are nested more than {0} deep",
                                      kMaxNesting)};
    SmallVector<AttributeMeter::Node> nodes = {LocationAttr(op->getLoc()),
                                               op->getAttrDictionary()};
    llvm::append_range(nodes, op->getResultTypes());
    for (Region &region : op->getRegions()) {
      for (Block &inner : region) {
        for (BlockArgument argument : inner.getArguments())
          nodes.append({argument.getType(), LocationAttr(argument.getLoc())});
        for (Operation &child : inner)
          stack.emplace_back(&child, depth + 1);
      }
    }
    for (AttributeMeter::Node node : nodes)
      if (std::optional<std::string> message = meter.check(node))
        return Excess{op, *message};
  }
  return std::nullopt;
}
