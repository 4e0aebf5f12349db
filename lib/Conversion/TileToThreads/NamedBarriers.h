//===- NamedBarriers.h - Which barriers a role has --------------*- C++ -*-===//
//
// Barrier 0 is the whole block's. Then come those of each role: one for each
// team's `tile.sync` and, with several teams, one for each team's turn.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_NAMEDBARRIERS_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_NAMEDBARRIERS_H

#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm::tile {

/// The named barriers of a block, on every target.
constexpr int64_t kNamedBarriers = 16;

class NamedBarriers {
public:
  explicit NamedBarriers(RoleOp role) {
    for (RoleOp each : role.getParentOp().getOps<RoleOp>()) {
      first = end();
      teams = static_cast<int64_t>(each.getTeams());
      if (each == role)
        break;
    }
  }

  /// Both are those of team 0; the other teams' follow.
  int64_t forSyncs() const { return first; }
  int64_t forTurns() const { return first + teams; }
  int64_t end() const { return forTurns() + (teams > 1 ? teams : 0); }

private:
  int64_t first = 1, teams = 0;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_NAMEDBARRIERS_H
