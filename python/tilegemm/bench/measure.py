"""One row of a table, on the current GPU."""

import functools
from dataclasses import dataclass

import torch

import tilegemm
from tilegemm.bench import problems
from tilegemm.bench.race import Contestant, Race
from tilegemm.bench.results import Row
from tilegemm.bench.workloads import Workload

# Published dense rates: tensor operations on 16 bits, and bytes, each second.
_PEAKS = {"H100 80GB HBM3": (989e12, 3.35e12), "H200": (989e12, 4.8e12)}
_RELATIVE_RATES = {"f16": 1.0, "bf16": 1.0, "tf32": 0.5, "i8": 2.0, "e4m3": 2.0}
_MOST_SETS = 64
_MOST_CALLS = 200
# Up to here the weights' bytes set the time, so a copy of them is a yardstick.
_MOST_DECODED_ROWS = 64


@dataclass(frozen=True)
class Method:
    rounds: int
    round_ms: float
    #: Whether torch.compile's max-autotune is a peer where it can fuse or pad.
    triton: bool


def describe_setting(method: Method) -> dict[str, str]:
    return {
        "gpu": torch.cuda.get_device_name(),
        "torch": str(torch.__version__),
        "cuda": str(torch.version.cuda),
        "rounds": f"{method.rounds} of {method.round_ms:g} ms",
        "peers": "cuBLAS, Triton" if method.triton else "cuBLAS",
    }


def _get_least_microseconds(workload: Workload) -> float | None:
    name = torch.cuda.get_device_name().removeprefix("NVIDIA ")
    if name not in _PEAKS or workload.a not in _RELATIVE_RATES:
        return None
    operations, bandwidth = _PEAKS[name]
    return 1e6 * max(
        workload.operations / (operations * _RELATIVE_RATES[workload.a]),
        (workload.bytes_read + workload.bytes_written) / bandwidth,
    )


def _get_peers(
    workload: Workload, peer: problems.Function, method: Method
) -> dict[str, problems.Function]:
    peers = {"cuBLAS": peer}
    can_pad = any(size % 8 for size in (workload.n, workload.k))
    # Inductor has no kernel of its own for packed weights.
    if method.triton and (workload.extra or can_pad) and workload.b != "i4":
        torch.compiler.reset()
        peers["Triton"] = torch.compile(
            lambda *operands: peer(*operands),
            mode="max-autotune-no-cudagraphs",
            dynamic=False,
        )
    return peers


def _pad_like(
    ours: problems.Function, results: list[torch.Tensor]
) -> problems.Function:
    """Gives our bare product padded rows, if a peer's result has them."""
    padded = next((each for each in results if not each.is_contiguous()), None)
    if padded is None or ours is not tilegemm.matmul:
        return ours
    allocate = functools.partial(
        padded.new_empty_strided, padded.shape, padded.stride()
    )
    return lambda a, b: tilegemm.matmul(a, b, out=allocate())


def measure(workload: Workload, method: Method) -> Row:
    functions = problems.get_functions(workload)
    torch.backends.cuda.matmul.allow_tf32 = workload.a == "tf32"
    torch.manual_seed(0)
    # Operands rotate through more than twice the L2, so none is read from there.
    cache = torch.cuda.get_device_properties(None).L2_cache_size
    count = min(int(2 * cache / workload.bytes_read) + 2, _MOST_SETS)
    sets = [problems.draw_operands(workload, "cuda") for _ in range(count)]

    def capture(function: problems.Function, calls: int) -> Contestant:
        bound = [functools.partial(function, *operands) for operands in sets]
        return Contestant.capture(bound, calls)

    estimate = capture(functions.peer, count).time(2)
    laps = round(min(method.round_ms * 1e3 / estimate, _MOST_CALLS) / count)
    peers = _get_peers(workload, functions.peer, method)
    ours = _pad_like(functions.ours, [peer(*sets[0]) for peer in peers.values()])
    entries = {"ours": ours, "again": functions.peer, **peers}
    if workload.extra not in ("", "ragged_m") and workload.a not in ("i8", "e4m3"):
        entries["bare"] = lambda a, b, *_: a @ b
    if workload.b == "i4" and workload.m <= _MOST_DECODED_ROWS:
        entries["copy"] = lambda _a, _b, packed, *_: packed.words.clone()
    contestants = {
        name: capture(function, max(laps, 1) * count)
        for name, function in entries.items()
    }
    race = Race(contestants, method.rounds, method.round_ms)

    time, least = race.microseconds("ours"), _get_least_microseconds(workload)
    error, peer_error = (
        problems.measure_error(functions, sets[0], contestants[name].result)
        for name in ("ours", "cuBLAS")
    )
    of_copy = None
    if "copy" in entries:
        moved = workload.bytes_read + workload.bytes_written
        copied = 2 * contestants["copy"].result.nbytes
        of_copy = race.ratio("copy", "ours") * moved / copied
    return Row(
        workload,
        time,
        {name: race.microseconds(name) for name in peers},
        ratio=min(race.ratio(name, "ours") for name in peers),
        roofline=least and least / time,
        error=error,
        peer_error=peer_error,
        noise=abs(race.ratio("again", "cuBLAS") - 1),
        over_bare=race.ratio("ours", "bare") if "bare" in entries else None,
        of_copy=of_copy,
    )
