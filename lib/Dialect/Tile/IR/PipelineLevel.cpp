//===- PipelineLevel.cpp - The ops for buffers and concurrency ------------===//

#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

LogicalResult ReadOp::verify() {
  return verifyWindow(*this, getBuffer().getType(), getType(), getOffsets());
}

LogicalResult WriteOp::verify() {
  return verifySameTile(*this, getValue().getType(), getBuffer().getType());
}

LogicalResult CopyInOp::verify() {
  BufferType type = getBuffer().getType();
  if (getHalf())
    type = type.getHalf();
  if (!type)
    return emitOpError("cannot fill this buffer in halves");
  if (static_cast<bool>(getBarriers()) != static_cast<bool>(getBarrierIndex()))
    return emitOpError("takes mbarriers and an index together");
  if (getBarriers() && getKind() != CopyKind::Tma)
    return emitOpError("only tma signals an mbarrier");
  if (getEvictFirst() && getKind() != CopyKind::Tma)
    return emitOpError("only tma takes 'evict_first'");
  return verifyCopy(*this, getMatrix(), getIndices(), type, getKind(),
                    getMulticast(), getTf32());
}

LogicalResult CopyOutOp::verify() {
  return verifyCopy(*this, getMatrix(), getIndices(), getBuffer().getType(),
                    CopyKind::Tma, /*multicast=*/std::nullopt, /*tf32=*/false);
}

void RoleOp::build(OpBuilder &builder, OperationState &state, int64_t warps,
                   std::optional<int64_t> registers) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.warps = builder.getI64IntegerAttr(warps);
  if (registers)
    properties.registers = builder.getI64IntegerAttr(*registers);
  state.addRegion()->emplaceBlock();
}

LogicalResult RoleOp::verify() {
  if (getWarps() % getTeams() != 0)
    return emitOpError() << getWarps() << " warps cannot form " << getTeams()
                         << " equal teams";
  ThreadGroup group = getThreadGroup(*this);
  int64_t threads = getThreadGroup(getParentOp()).count;
  if (!isa_and_present<RoleOp>((*this)->getNextNode()) &&
      group.end() != threads)
    return emitOpError("the roles have ")
           << group.end() << " threads, but the block " << threads;
  std::optional<uint64_t> registers = getRegisters();
  if (!registers)
    return success();
  if (*registers < 24 || *registers > 256 || *registers % 8 != 0)
    return emitOpError("'registers' is a multiple of 8 from 24 to 256");
  if (group.first % kWarpgroupThreads != 0 ||
      group.end() % kWarpgroupThreads != 0)
    return emitOpError("only whole warpgroups can trade registers");
  return success();
}

void ElectOp::build(OpBuilder &, OperationState &state) {
  state.addRegion()->emplaceBlock();
}

LogicalResult MBarrierArriveOp::verify() {
  if (getPer() != kWarpThreads && getPer() != kWarpgroupThreads)
    return emitOpError("arrives per 32 or per 128 threads");
  // The masks of one layer stand for those of each.
  auto launch = (*this)->getParentOfType<LaunchOp>();
  int64_t blocks = launch.getClusterSize();
  if (getPeers() && std::ssize(*getPeers()) == launch.getLayerSize())
    blocks = launch.getLayerSize();
  auto isMask = [&](int64_t mask) { return mask >> blocks == 0; };
  if (auto peers = getPeers();
      peers && (std::ssize(*peers) != blocks || !llvm::all_of(*peers, isMask)))
    return emitOpError("needs a mask of blocks for each of the cluster's ")
           << blocks;
  return success();
}
