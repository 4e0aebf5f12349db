"""Draws schedules. Most are legal, but only the compiler decides which."""

import random

from tilegemm_testing.problems import BYTES, Problem

# The compute capability of each target.
TARGETS = {
    "sm_75": (7, 5),
    "sm_80": (8, 0),
    "sm_86": (8, 6),
    "sm_89": (8, 9),
    "sm_90a": (9, 0),
    "sm_100": (10, 0),
    "sm_120": (12, 0),
}

OPTIONAL_PASSES = [
    "tile-simplify-broadcasts",
    "tile-multicast",
    "tile-subtile-epilogue",
    "tile-stage-stores",
    "tile-merge-mma",
    "tile-fit-swizzles",
    "tile-hint-eviction",
    "tile-specialize-warps",
    "tile-form-teams",
    "tile-hoist-loads",
    "tile-pipeline-loops",
    "tile-overlap-mma",
    "tile-subtile-products",
    "tile-defer-stores",
    "tile-split-launch",
    "tile-start-early",
]

_CLUSTERS = [[1, 1], [1, 1], [2, 1], [1, 2], [2, 2], [4, 1], [1, 4], [3, 1], [2, 4]]
_WORK: list[dict[str, object]] = [
    {"work": work} for work in ("persistent", "grid", "stream_k") * 3
]
_WORK += [{"work": "persistent", "split": split} for split in (2, 3, 8)]
_WORK += [{"work": "grid", "split": split} for split in (2, 4, 11)]
_WGMMA_WIDTHS = [8, 16, 24, 32, 40, 48, 64, 96, 112, 128, 160, 192, 208, 256]
_WARP_WIDTHS = [8, 16, 24, 32, 32, 48, 56, 64]


def runs_on(target: str, capability: tuple[int, int]) -> bool:
    """PTX runs on later GPUs too, unless its target ends in `a`."""
    if target.endswith("a"):
        return TARGETS[target] == capability
    return TARGETS[target] <= capability


def _draw_mma(rng: random.Random, problem: Problem, target: str) -> str:
    types = problem.types
    kinds = ["mma_sync"] * 2
    if target == "sm_90a" and types.a != "f64":
        kinds += ["wgmma"] * 5
    if types.is_integer or "f64" in (types.a, problem.sum):
        kinds.append("fma")
    # What Turing cannot multiply on tensor cores, it widens to f32.
    widened = target == "sm_75" and types.a in ("bf16", "f32")
    if widened or (types.a == "f32" and not types.tf32):
        kinds = ["fma"]
    return rng.choice(kinds)


def _draw_tiles(rng: random.Random, mma: str) -> tuple[list[int], list[int]]:
    """A warp's or warpgroup's tile, and the block's."""
    if mma == "wgmma":
        warp = [rng.choice([64, 64, 64, 128]), rng.choice(_WGMMA_WIDTHS)]
        grid = rng.choice([(1, 1), (2, 1), (2, 1), (3, 1), (1, 2), (2, 2)])
    else:
        warp = [rng.choice([16, 16, 32, 48, 64]), rng.choice(_WARP_WIDTHS)]
        grid = rng.choice([(1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (2, 4), (3, 2)])
    return warp, [warp[0] * grid[0], warp[1] * grid[1]]


def _draw_divisor(rng: random.Random, size: int) -> int:
    return rng.choice([part for part in range(8, size + 1, 8) if size % part == 0])


def draw_schedule(rng: random.Random, problem: Problem, target: str) -> str:
    has_tma = target in ("sm_90a", "sm_100")
    copies = ["plain"] + ["cp_async"] * 2 * (target != "sm_75") + ["tma"] * 6 * has_tma
    copy = rng.choice(copies)
    mma = _draw_mma(rng, problem, target)
    warp, block = _draw_tiles(rng, mma)
    # The bytes along K decide the width of the swizzle.
    depth = rng.choice([16, 32, 64, 96, 128, 128, 256]) // BYTES[problem.types.a]

    required = {"block": [*block, depth], "warp": warp, "mma": mma, "copy": copy}
    optional = {
        "stages": rng.randint(1, 6),
        **rng.choice(_WORK),
        "operands": rng.choice(["straight", "straight", "swapped"]),
        "bands": rng.choice(["rows", "columns"]),
        "group": rng.choice([1, 2, 3, 8]),
        "store": rng.choice(["coalesced", "direct"] + ["tma"] * 2 * has_tma),
        "epilogue": [
            rng.choice([block[0], block[0], _draw_divisor(rng, block[0])]),
            _draw_divisor(rng, block[1]),
        ],
    }
    if has_tma:
        optional["start"] = rng.choice(["plain", "prefetch", "exclusive", "dependent"])
    if copy == "tma":
        optional["roles"] = rng.choice(["specialized", "ping_pong"] * 2 + ["uniform"])
        optional["evict"] = rng.choice(["none", "a", "b", "both", "results"])
        if optional["roles"] == "ping_pong":
            optional |= {"work": "persistent", "split": 1}
        optional["cluster"] = rng.choice(_CLUSTERS)
    fields = required | {
        name: value for name, value in optional.items() if rng.random() < 0.75
    }
    return ", ".join(f"{name} = {value}" for name, value in fields.items())


def draw_skipped_passes(rng: random.Random) -> list[str]:
    return rng.sample(OPTIONAL_PASSES, rng.choice([0] * 7 + [1, 1, 3]))
