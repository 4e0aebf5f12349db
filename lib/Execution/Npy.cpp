//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//
//
// A file is a magic string, a version, the length of a header, the header as a
// Python dictionary, and the elements:
//
//   {'descr': '<f4', 'fortran_order': False, 'shape': (13, 41), }
//
//===----------------------------------------------------------------------===//

#include "Execution/Npy.h"

#include "Support/OutputFile.h"

#include "Execution/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>
#include <vector>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static_assert(endianness::native == endianness::little);

namespace {
constexpr StringLiteral kMagic = "\x93NUMPY";
constexpr int64_t kChunk = 1 << 15;

struct Header {
  ElementType type;
  bool isUnsigned, isBigEndian, isColumnMajor;
  Shape shape;
};
} // namespace

/// The text that follows `key` in the dictionary; empty if it is absent.
static StringRef findValue(StringRef dictionary, StringRef key) {
  StringRef rest = dictionary.split(key).second.ltrim("'\" ");
  return rest.consume_front(":") ? rest.ltrim() : "";
}

static Error parseType(StringRef text, Header &header) {
  if (!text.consume_front("'") && !text.consume_front("\""))
    return makeError("its header names no plain element type");
  StringRef name =
      text.take_until([](char c) { return c == '\'' || c == '"'; });
  StringRef code = name.ltrim("<>|=");
  auto type = StringSwitch<std::optional<ElementType>>(code)
                  .Case("f2", TILEGEMM_F16)
                  .Case("f4", TILEGEMM_F32)
                  .Case("f8", TILEGEMM_F64)
                  .Cases({"b1", "i1", "u1"}, TILEGEMM_I8)
                  .Cases({"i2", "u2"}, TILEGEMM_I16)
                  .Cases({"i4", "u4"}, TILEGEMM_I32)
                  .Cases({"i8", "u8"}, TILEGEMM_I64)
                  .Default(std::nullopt);
  if (!type)
    return makeError("its element type '{0}' is not a boolean, an integer or a "
                     "float of up to 64 bits",
                     name);
  header.type = *type;
  header.isUnsigned = code.starts_with("u");
  header.isBigEndian = name.starts_with(">");
  return Error::success();
}

static Error parseShape(StringRef text, Shape &shape) {
  if (!text.consume_front("("))
    return makeError("its header has no shape");
  while (!(text = text.ltrim(", ")).starts_with(")")) {
    int64_t size;
    if (text.consumeInteger(10, size) || size < 0)
      return makeError("its header has a malformed shape");
    shape.push_back(size);
  }
  return Error::success();
}

/// Takes the header off the front of `file`.
static Expected<Header> takeHeader(StringRef &file) {
  if (!file.consume_front(kMagic))
    return makeError("it is not a .npy file");
  if (file.size() < 6)
    return makeError("it ends inside its header");
  int version = uint8_t(file.front());
  if (version < 1 || version > 3)
    return makeError("it has the unknown format version {0}", version);
  size_t length = version == 1 ? support::endian::read16le(file.data() + 2)
                               : support::endian::read32le(file.data() + 2);
  file = file.drop_front(version == 1 ? 4 : 6);
  if (file.size() < length)
    return makeError("it ends inside its header");
  StringRef dictionary = file.take_front(length);
  file = file.drop_front(length);

  Header header;
  if (Error error = parseType(findValue(dictionary, "descr"), header))
    return error;
  if (Error error = parseShape(findValue(dictionary, "shape"), header.shape))
    return error;
  StringRef order = findValue(dictionary, "fortran_order");
  header.isColumnMajor = order.starts_with("True");
  if (!header.isColumnMajor && !order.starts_with("False"))
    return makeError("its header has no fortran_order");
  return header;
}

static Expected<HostTensor> readElements(const Header &header, StringRef data) {
  int64_t bytes = getBytes(header.type);
  int64_t needed = countElements({countElements(header.shape), bytes});
  if (int64_t(data.size()) != needed)
    return makeError("its shape {0} needs {1} bytes of data, but it has {2}",
                     formatShape(header.shape), needed, data.size());

  Shape compact = getCompactStrides(header.shape), strides = compact;
  if (header.isColumnMajor)
    strides = Shape(reverse(getCompactStrides(Shape(reverse(header.shape)))));
  HostTensor tensor(header.type, header.shape);
  copyStrided(header.type, header.shape, tensor.data(), compact,
              reinterpret_cast<const std::byte *>(data.data()), strides);
  if (header.isBigEndian)
    for (int64_t i = 0, size = tensor.size(); i < size; ++i)
      std::reverse(tensor.data(i), tensor.data(i + 1));
  return tensor;
}

static Expected<HostTensor> convert(const HostTensor &from, bool isUnsigned,
                                    ElementType type) {
  double limit = std::ldexp(1, std::min<int>(8 * getBytes(type), 53));
  auto fits = [&](double value) {
    return value == std::trunc(value) && value >= -limit / 2 && value < limit;
  };
  HostTensor to(type, from.getShape());
  std::vector<double> values;
  for (int64_t begin = 0; begin < from.size(); begin += kChunk) {
    values.resize(std::min(kChunk, from.size() - begin));
    decode(from.getType(), from.data(begin), 1, values.data(), values.size(),
           isUnsigned);
    auto misfit = isInteger(type) ? find_if_not(values, fits) : values.end();
    if (misfit != values.end())
      return makeError("element {0} is {1}, which does not fit {2}",
                       begin + (misfit - values.begin()), *misfit,
                       getName(type));
    encode(type, values.data(), to.data(begin), values.size());
  }
  return to;
}

/// The byte that holds exactly `value`, if one does.
static std::optional<uint64_t> encodeNarrow(double value, Narrow narrow) {
  if (narrow == Narrow::I4)
    return value == std::trunc(value) && value >= -8 && value < 16
               ? std::optional(uint64_t(int64_t(value)) & 15)
               : std::nullopt;
  if (narrow == Narrow::F8E8M0) {
    if (std::isnan(value))
      return 255;
    int exponent = APFloat(value).getExactLog2();
    return exponent >= -127 && exponent <= 127 ? std::optional(exponent + 127)
                                               : std::nullopt;
  }
  constexpr std::array kMagnitudes = {0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  const auto *found = find(kMagnitudes, std::fabs(value));
  if (found == kMagnitudes.end())
    return std::nullopt;
  return (found - kMagnitudes.begin()) + (std::signbit(value) ? 8 : 0);
}

static Expected<HostTensor> convert(const HostTensor &from, bool isUnsigned,
                                    Narrow narrow) {
  constexpr std::array kNames = {"", "i4", "f4E2M1FN", "f8E8M0FNU"};
  HostTensor to(TILEGEMM_I8, from.getShape());
  for (int64_t i = 0, size = from.size(); i < size; ++i) {
    double value = 0;
    decode(from.getType(), from.data(i), 1, &value, 1, isUnsigned);
    std::optional<uint64_t> bits = encodeNarrow(value, narrow);
    if (!bits)
      return makeError("element {0} is {1}, which does not fit {2}", i, value,
                       kNames.at(to_underlying(narrow)));
    *to.data(i) = std::byte(*bits);
  }
  return to;
}

static Expected<HostTensor> read(StringRef path, ElementType type,
                                 Narrow narrow) {
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  if (!buffer)
    return errorCodeToError(buffer.getError());
  StringRef file = (*buffer)->getBuffer();
  Expected<Header> header = takeHeader(file);
  if (!header)
    return header.takeError();
  Expected<HostTensor> tensor = readElements(*header, file);
  if (tensor && narrow != Narrow::None)
    return convert(*tensor, header->isUnsigned, narrow);
  if (!tensor || header->type == type)
    return tensor;
  return convert(*tensor, header->isUnsigned, type);
}

Expected<HostTensor> exec::readNpy(StringRef path, ElementType type,
                                   Narrow narrow) {
  Expected<HostTensor> tensor = read(path, type, narrow);
  if (!tensor)
    return makeError("cannot read '{0}': {1}", path,
                     toString(tensor.takeError()));
  return tensor;
}

static void write(raw_ostream &os, const HostTensor &tensor) {
  std::string sizes;
  for (int64_t size : tensor.getShape())
    sizes += std::to_string(size) + ",";
  std::string header =
      formatv("{{'descr': '<{0}{1}', 'fortran_order': False, 'shape': ({2})",
              isInteger(tensor.getType()) ? "i" : "f",
              getBytes(tensor.getType()), sizes)
          .str() +
      "}";
  // The elements start at a multiple of 64 bytes.
  size_t preamble = kMagic.size() + 4;
  header.resize(alignTo(preamble + header.size() + 1, 64) - preamble, ' ');
  header.back() = '\n';

  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header;
  os.write(reinterpret_cast<const char *>(tensor.data()), tensor.getByteSize());
}

Error exec::writeNpy(StringRef path, const HostTensor &tensor) {
  if (tensor.getType() == TILEGEMM_BF16 || isFloat8(tensor.getType()))
    return writeNpy(path, cantFail(convert(tensor, false, TILEGEMM_F32)));
  return writeOutputFile(path, [&](raw_ostream &os) { write(os, tensor); });
}
