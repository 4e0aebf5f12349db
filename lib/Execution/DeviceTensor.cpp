//===- DeviceTensor.cpp - A guarded tensor on a device --------------------===//
//
// Moves a tensor and its guards between host and device through an image of the
// device's memory.
//
//===----------------------------------------------------------------------===//

#include "Execution/DeviceTensor.h"

#include "Execution/Errors.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/xxhash.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// A multiple of every alignment that a kernel could profit from.
static constexpr int64_t kGuardBytes = 1024;
/// A narrower gap is cheaper to copy than to skip.
static constexpr int64_t kWideGapBytes = 1 << 16;
/// More poison than this is made by copies on the device.
static constexpr int64_t kPoisonBytes = 1 << 18;

DLTensor exec::toDLTensor(const Placement &placement, TileGemmDevice *device,
                          void *data) {
  if (placement.scalar)
    data = const_cast<int64_t *>(&*placement.scalar);
  return {.data = data,
          .device = placement.scalar ? DLDevice{kDLCPU, 0}
                                     : tilegemmGetDeviceInfo(device)->location,
          .ndim = int(placement.shape.size()),
          .dtype = placement.isFlag
                       ? DLDataType{TILEGEMM_DL_BOOL, 8, 1}
                       : tilegemmGetTypeInfo(placement.type)->dtype,
          .shape = const_cast<int64_t *>(placement.shape.data()),
          .strides = const_cast<int64_t *>(placement.strides.data()),
          .byte_offset = 0};
}

DeviceTensor::DeviceTensor(TileGemmDevice *device, const Placement &placement)
    : placement(placement), memory(nullptr, Free{device}) {
  int64_t bytes = getBytes(placement.type);
  leadBytes = kGuardBytes + placement.offset * bytes;
  pitch = alignTo(leadBytes + placement.getSpan() * bytes + kGuardBytes,
                  kGuardBytes);
  planChunks();
}

void DeviceTensor::planChunks() {
  int64_t bytes = getBytes(placement.type);
  const Shape &strides = placement.strides;
  auto order = to_vector(seq<size_t>(strides.size()));
  erase_if(order, [&](size_t d) { return placement.shape[d] == 1; });
  llvm::sort(order,
             [&](size_t a, size_t b) { return strides[a] > strides[b]; });

  // Take dimensions apart from the outside in, for as long as the pieces and
  // their guards stay clear of each other, and stop after the last wide gap.
  Placement piece = placement, chunk = placement;
  for (size_t i = 0; i < order.size() && piece.getSpan() > 0; ++i) {
    piece.shape[order[i]] = 1;
    int64_t gap = (strides[order[i]] - piece.getSpan()) * bytes;
    if (gap < 2 * kGuardBytes)
      break;
    if (gap >= kWideGapBytes) {
      gappedDimensions.assign(order.rend() - i - 1, order.rend());
      chunk = piece;
    }
  }

  chunkBytes = chunk.getSpan() * bytes + 2 * kGuardBytes;
  imageStrides = strides;
  for (size_t d : gappedDimensions) {
    imageStrides[d] = numChunks * chunkBytes / bytes;
    numChunks *= placement.shape[d];
  }
}

Expected<DeviceTensor> DeviceTensor::allocate(TileGemmDevice *device,
                                              const Placement &placement,
                                              int64_t copies) {
  DeviceTensor tensor(device, placement);
  tensor.copies = tensor.numChunks == 1 ? copies : 1;
  void *memory;
  if (Error error = toError(tilegemmAllocate(
          device, countElements({tensor.pitch, tensor.copies}), &memory)))
    return error;
  tensor.memory.reset(static_cast<std::byte *>(memory));
  return tensor;
}

std::byte *DeviceTensor::data(int64_t copy) const {
  return memory.get() + copy % copies * pitch + leadBytes;
}

/// Bytes from the first element to the start of a chunk's leading guard.
int64_t DeviceTensor::getChunkOffset(int64_t chunk) const {
  int64_t offset = 0;
  for (size_t d : gappedDimensions) {
    offset += chunk % placement.shape[d] * placement.strides[d];
    chunk /= placement.shape[d];
  }
  return offset * getBytes(placement.type) - kGuardBytes;
}

static HostTensor makePoison(ElementType type, int64_t bytes) {
  HostTensor poison(TILEGEMM_I8, {bytes});
  parallelForRanges(bytes, 1 << 21, [&](int64_t begin, int64_t end) {
    std::fill(poison.data(begin), poison.data(end), getPoison(type));
  });
  return poison;
}

/// Continues the first `period` bytes at `start` until there are `bytes`.
Error DeviceTensor::repeat(std::byte *start, int64_t period, int64_t bytes) {
  for (int64_t done = period; done < bytes; done *= 2)
    if (Error error = toError(tilegemmCopy(getDevice(), start + done, start,
                                           std::min(done, bytes - done))))
      return error;
  return Error::success();
}

Error DeviceTensor::store(const HostTensor &tensor) {
  assert(tensor.getShape() == ArrayRef(placement.shape) &&
         tensor.getType() == placement.type && "a different tensor");
  HostTensor image = makePoison(placement.type, numChunks * chunkBytes);
  copyStrided(placement.type, placement.shape, image.data(kGuardBytes),
              imageStrides, tensor.data(), getCompactStrides(placement.shape));
  for (int64_t chunk = 0; chunk < numChunks; ++chunk)
    if (Error error =
            toError(tilegemmCopy(getDevice(), data() + getChunkOffset(chunk),
                                 image.data(chunk * chunkBytes), chunkBytes)))
      return error;
  return repeat(memory.get(), pitch, copies * pitch);
}

Error DeviceTensor::poison() {
  return fill(makePoison(placement.type, kPoisonBytes));
}

Error DeviceTensor::fill(const HostTensor &pattern) {
  HostTensor guard = makePoison(placement.type, kGuardBytes);
  int64_t bytes = chunkBytes - 2 * kGuardBytes, period = pattern.getByteSize();
  for (int64_t chunk = 0; chunk < numChunks; ++chunk) {
    std::byte *start = data() + getChunkOffset(chunk) + kGuardBytes;
    for (std::byte *edge : {start - kGuardBytes, start + bytes})
      if (Error error = toError(
              tilegemmCopy(getDevice(), edge, guard.data(), kGuardBytes)))
        return error;
    // Chunks take different parts of the pattern, where it has several.
    int64_t head = std::min(bytes, period);
    int64_t part = head == 0 ? 0 : chunk % (period / head);
    if (Error error = toError(tilegemmCopy(getDevice(), start,
                                           pattern.data() + part * head, head)))
      return error;
    if (Error error = repeat(start, head, bytes))
      return error;
  }
  return repeat(memory.get(), pitch, copies * pitch);
}

Error DeviceTensor::copyFrom(const DeviceTensor &other) {
  for (int64_t chunk = 0; chunk < numChunks; ++chunk)
    if (Error error = toError(
            tilegemmCopy(getDevice(), data() + getChunkOffset(chunk),
                         other.data() + getChunkOffset(chunk), chunkBytes)))
      return error;
  return Error::success();
}

Expected<uint64_t> DeviceTensor::hash(HostTensor &buffer) const {
  constexpr int64_t kPieceBytes = 1 << 20;
  hash_code digest(0);
  for (int64_t chunk = 0; chunk < numChunks; ++chunk) {
    for (int64_t done = 0; done < chunkBytes; done += buffer.getByteSize()) {
      int64_t bytes = std::min(chunkBytes - done, buffer.getByteSize());
      if (Error error = toError(
              tilegemmCopy(getDevice(), buffer.data(),
                           data() + getChunkOffset(chunk) + done, bytes)))
        return error;
      std::vector<uint64_t> pieces(divideCeil(bytes, kPieceBytes));
      parallelForRanges(bytes, kPieceBytes, [&](int64_t begin, int64_t end) {
        pieces[begin / kPieceBytes] = xxh3_64bits(ArrayRef(
            reinterpret_cast<uint8_t *>(buffer.data() + begin), end - begin));
      });
      digest = hash_combine(digest, hash_combine_range(pieces));
    }
  }
  return digest;
}

Expected<DeviceTensor::Contents> DeviceTensor::load() const {
  HostTensor image(TILEGEMM_I8, {numChunks, chunkBytes});
  for (int64_t chunk = 0; chunk < numChunks; ++chunk)
    if (Error error =
            toError(tilegemmCopy(getDevice(), image.data(chunk * chunkBytes),
                                 data() + getChunkOffset(chunk), chunkBytes)))
      return error;

  ElementType type = placement.type;
  const Shape &shape = placement.shape;
  Contents contents{HostTensor(type, shape)};
  copyStrided(type, shape, contents.elements.data(), getCompactStrides(shape),
              image.data(kGuardBytes), imageStrides);

  // With poison put back over the elements, any other byte is a stray write.
  std::byte poison = getPoison(type);
  SmallVector<std::byte> row(
      (shape.empty() ? 1 : shape.back()) * getBytes(type), poison);
  Shape sameRow(shape.size(), 0);
  if (!shape.empty())
    sameRow.back() = 1;
  copyStrided(type, shape, image.data(kGuardBytes), imageStrides, row.data(),
              sameRow);

  std::byte *begin = image.data(), *end = image.data(image.size());
  if (*begin == poison && std::memcmp(begin, begin + 1, end - begin - 1) == 0)
    return contents;
  auto isDamaged = [&](std::byte byte) { return byte != poison; };
  int64_t first = std::find_if(begin, end, isDamaged) - begin;
  contents.damagedGuardBytes = std::count_if(begin, end, isDamaged);
  contents.firstDamage =
      getChunkOffset(first / chunkBytes) + first % chunkBytes;
  return contents;
}
