//===- SharedMemory.cpp - Shared memory and its history -------------------===//
//
// The race detector. Messages give offsets from the start of dynamic shared
// memory.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/SharedMemory.h"

#include "Simulator/Machine/Machine.h"

using namespace tilegemm::sim;

static bool isRead(AccessKind kind) {
  return kind == AccessKind::Load || kind == AccessKind::AsyncRead;
}

static bool isCopy(AccessKind kind) {
  return kind == AccessKind::Copy || kind == AccessKind::TensorCopy;
}

static std::string describeSwizzle(unsigned bytes) {
  return bytes == 16 ? "no swizzle" : format("a {0}-byte swizzle", bytes);
}

SharedMemory::SharedMemory(uint32_t bytes)
    : data(bytes, kPoison), histories(llvm::divideCeil(bytes, kChunkBytes)) {}

void SharedMemory::checkRange(Thread &thread, uint32_t address, uint32_t bytes,
                              uint32_t alignment) const {
  int64_t offset = int64_t(address) - kSharedBase;
  if (offset < 0 || uint64_t(offset) + bytes > data.size())
    thread.fail(Fault::OutOfBounds,
                "touches {0} bytes at shared offset {1}, of {2} bytes", bytes,
                offset, data.size());
  if (address & (alignment - 1))
    thread.fail(Fault::Misaligned,
                "needs {0}-byte alignment at shared offset {1}", alignment,
                offset);
}

template <typename Fn>
void SharedMemory::forEachChunk(uint32_t address, uint32_t bytes, Fn fn) {
  for (uint32_t offset = address - kSharedBase; bytes;) {
    uint32_t first = offset % kChunkBytes;
    uint32_t count = std::min(bytes, kChunkBytes - first);
    fn(offset, histories[offset / kChunkBytes],
       ByteMask(((1u << count) - 1) << first));
    offset += count;
    bytes -= count;
  }
}

void SharedMemory::checkVisible(Thread &thread, uint32_t offset,
                                const Record &read, const Record &write) {
  if (!thread.knows(write.stamp))
    thread.fail(isCopy(write.kind) ? Fault::ReadBeforeLanded : Fault::DataRace,
                "reads shared offset {0} without waiting for {1}", offset,
                write.origin.str());
  if (read.kind != AccessKind::AsyncRead)
    return;
  if (write.kind != AccessKind::TensorCopy) {
    if (!thread.knowsProxyFenceAfter(write.stamp))
      thread.fail(Fault::MissingProxyFence,
                  "reads shared offset {0} with no fence.proxy.async after {1}",
                  offset, write.origin.str());
  } else if (read.swizzleBytes && read.swizzleBytes != write.swizzleBytes) {
    thread.fail(Fault::WrongSwizzle,
                "reads shared offset {0} with {1}, but it was written with {2} "
                "by {3}",
                offset, describeSwizzle(read.swizzleBytes),
                describeSwizzle(write.swizzleBytes), write.origin.str());
  }
}

void SharedMemory::read(Thread &thread, uint32_t offset, History &history,
                        Record record) {
  ByteMask unwritten = record.bytes;
  Record *superseded = nullptr;
  for (Record &earlier : history) {
    if (!(earlier.bytes & record.bytes))
      continue;
    if (!isRead(earlier.kind)) {
      checkVisible(thread, offset, record, earlier);
      unwritten &= ~earlier.bytes;
    } else if (earlier.stamp.actor == record.stamp.actor &&
               !(earlier.bytes & ~record.bytes)) {
      superseded = &earlier;
    }
  }
  // If a write that races with this read turns up, it is the better report.
  record.sawPoison = unwritten != 0;
  if (record.sawPoison)
    thread.machine->suspect(record.origin, Fault::NeverWritten, [&] {
      return format("{0} reads shared offset {1}", thread.instruction->name,
                    offset);
    });
  if (superseded)
    *superseded = record;
  else
    history.push_back(record);
}

void SharedMemory::write(Thread &thread, uint32_t offset, History &history,
                         Record record) {
  // Latest first, so that a reader is named rather than the write it read.
  for (Record &earlier : llvm::reverse(history)) {
    if (!(earlier.bytes & record.bytes))
      continue;
    bool bothAtomic =
        earlier.kind == AccessKind::Atomic && record.kind == AccessKind::Atomic;
    if (bothAtomic && earlier.stamp.actor != record.stamp.actor)
      continue;
    earlier.bytes &= ~record.bytes;
    if (thread.knows(earlier.stamp))
      continue;
    if (earlier.sawPoison) {
      thread.machine->dropSuspicion();
      thread.machine->report(
          earlier.origin,
          isCopy(record.kind) ? Fault::ReadBeforeLanded : Fault::DataRace,
          format("{0} reads shared offset {1} without waiting for {2}",
                 earlier.origin.instruction->name, offset,
                 record.origin.str()));
      thread.halt();
    }
    bool inUse = isRead(earlier.kind) || isCopy(earlier.kind);
    thread.fail(inUse ? Fault::SlotOverwritten : Fault::DataRace,
                "writes shared offset {0} without waiting for {1}", offset,
                earlier.origin.str());
  }
  llvm::erase_if(history, [](const Record &old) { return !old.bytes; });
  history.push_back(record);
}

char *SharedMemory::access(Thread &thread, uint32_t address, uint32_t bytes,
                           uint32_t alignment, Access access) {
  checkRange(thread, address, bytes, alignment);
  forEachChunk(address, bytes,
               [&](uint32_t offset, History &history, ByteMask mask) {
                 Record record{thread.getOrigin(), access.stamp, mask,
                               access.kind, access.swizzleBytes};
                 if (isRead(access.kind))
                   read(thread, offset, history, record);
                 else
                   write(thread, offset, history, record);
               });
  return &data[address - kSharedBase];
}

void SharedMemory::land(uint32_t address, uint32_t bytes, Stamp stamp) {
  forEachChunk(address, bytes, [&](uint32_t, History &history, ByteMask mask) {
    for (Record &record : history)
      if ((record.bytes & mask) && record.stamp == Stamp::inFlight())
        record.stamp = stamp;
  });
}

void SharedMemory::checkBarrier(Thread &thread, uint32_t address) {
  checkRange(thread, address, MBarrier::kBytes, MBarrier::kBytes);
  forEachChunk(
      address, MBarrier::kBytes,
      [&](uint32_t offset, History &history, ByteMask mask) {
        auto *init = llvm::find_if(history, [&](const Record &record) {
          return record.kind == AccessKind::BarrierInit && record.bytes == mask;
        });
        if (init == history.end())
          thread.fail(Fault::UninitializedBarrier,
                      "finds no mbarrier at shared offset {0}", offset);
        if (!thread.knows(init->stamp))
          thread.fail(Fault::UninitializedBarrier,
                      "uses shared offset {0} without waiting for {1}", offset,
                      init->origin.str());
      });
}
