//===- GlobalMemory.cpp - The bytes a launch may touch --------------------===//
//
// Decides whether an address is an element of a strided view.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/GlobalMemory.h"

#include "Simulator/Machine/Machine.h"

using namespace tilegemm::sim;

static uint64_t getElementBytes(int32_t type) {
  switch (TileGemmType(type)) {
  case TILEGEMM_F8E4M3:
  case TILEGEMM_F8E5M2:
  case TILEGEMM_I8:
    return 1;
  case TILEGEMM_F16:
  case TILEGEMM_BF16:
  case TILEGEMM_I16:
    return 2;
  case TILEGEMM_F32:
  case TILEGEMM_I32:
    return 4;
  case TILEGEMM_F64:
  case TILEGEMM_I64:
    return 8;
  }
  llvm_unreachable("the runtime has checked the type");
}

GlobalMemory::Region::Region(const TileGemmRegion &region)
    : name(region.name), start(reinterpret_cast<uint64_t>(region.view.data)) {
  const TileGemmView &view = region.view;
  int64_t elementBytes = getElementBytes(view.type);
  llvm::SmallVector<std::pair<uint64_t, uint64_t>> stridesAndSizes;
  for (int i = 0; i < view.rank; ++i) {
    if (view.sizes[i] == 1 || view.strides[i] == 0)
      continue;
    int64_t stride = view.strides[i] * elementBytes;
    if (stride < 0)
      start += stride * (view.sizes[i] - 1);
    stridesAndSizes.emplace_back(std::abs(stride), view.sizes[i]);
  }
  llvm::sort(stridesAndSizes);

  extent = runBytes = elementBytes;
  for (auto [stride, size] : stridesAndSizes) {
    bool extendsRun = dimensions.empty() && stride <= runBytes;
    if (!extendsRun)
      dimensions.insert(dimensions.begin(), {size, stride, extent});
    extent += stride * (size - 1);
    if (extendsRun)
      runBytes = extent;
  }
}

uint64_t GlobalMemory::Region::getBytesLeft(uint64_t offset,
                                            size_t dimension) const {
  if (dimension == dimensions.size())
    return offset < runBytes ? runBytes - offset : 0;
  // Several slices are candidates only if the view overlaps itself.
  auto [size, stride, sliceExtent] = dimensions[dimension];
  for (int64_t i = std::min(size - 1, offset / stride);
       i >= 0 && offset - i * stride < sliceExtent; --i)
    if (uint64_t left = getBytesLeft(offset - i * stride, dimension + 1))
      return left;
  return 0;
}

GlobalMemory::GlobalMemory(llvm::ArrayRef<TileGemmRegion> tensors) {
  for (const TileGemmRegion &tensor : tensors) {
    llvm::ArrayRef<int64_t> sizes(tensor.view.sizes, tensor.view.rank);
    if (!llvm::is_contained(sizes, 0))
      regions.emplace_back(tensor);
  }
  std::ranges::sort(regions, {}, &Region::start);
  uint64_t reach = 0;
  for (Region &region : regions)
    region.reach = reach = std::max(reach, region.start + region.extent);
}

uint64_t GlobalMemory::getBytesLeft(uint64_t address) const {
  const Region *region = llvm::partition_point(
      regions, [&](const Region &region) { return region.reach <= address; });
  for (; region != regions.end() && region->start <= address; ++region)
    if (address - region->start < region->extent)
      if (uint64_t left = region->getBytesLeft(address - region->start))
        return left;
  return 0;
}

std::string GlobalMemory::describe(uint64_t address) const {
  if (regions.empty())
    return format("address {0:x}", address);
  auto distance = [&](const Region &region) {
    return address -
           std::clamp(address, region.start, region.start + region.extent - 1);
  };
  const Region &nearest = *llvm::min_element(regions, [&](auto &a, auto &b) {
    return std::abs(int64_t(distance(a))) < std::abs(int64_t(distance(b)));
  });
  return format("offset {0} of {1}, which spans {2} bytes{3}",
                int64_t(address - nearest.start), nearest.name, nearest.extent,
                nearest.dimensions.empty() ? "" : " with gaps");
}

char *GlobalMemory::access(Thread &thread, uint64_t address, uint64_t bytes,
                           uint64_t alignment) const {
  if (thread.machine->isDependent() && !thread.hasWaitedForGrid)
    thread.fail(Fault::MissingGridWait,
                "touches {0} while an earlier kernel may still run",
                describe(address));
  if (address & (alignment - 1))
    thread.fail(Fault::Misaligned, "needs {0}-byte alignment at {1}", alignment,
                describe(address));
  for (uint64_t checked = 0; checked < bytes;) {
    uint64_t left = getBytesLeft(address + checked);
    if (!left)
      thread.fail(Fault::OutOfBounds, "touches {0} bytes at {1}", bytes,
                  describe(address));
    checked += left;
  }
  return reinterpret_cast<char *>(address);
}
