"""Timing that heat and drift cannot bias.

Contestants are captured as CUDA graphs, and take turns in shuffled order. Ratios
are taken within a round, where all ran at about the same clock.
"""

import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch

Call = Callable[[], torch.Tensor]


@dataclass
class Contestant:
    graph: torch.cuda.CUDAGraph
    calls: int
    #: What the graph's last use of the first operands wrote.
    result: torch.Tensor

    @staticmethod
    def capture(calls: Sequence[Call], count: int) -> "Contestant":
        """Records `count` calls, which rotate through the sets of operands."""
        for call in calls:
            call()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for number in reversed(range(count)):
                result = calls[number % len(calls)]()
        return Contestant(graph, count, result)

    def time(self, replays: int) -> float:
        """Microseconds for each call."""
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(replays):
            self.graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e3 / (replays * self.calls)


def count_replays(laps: Mapping[str, float], turn: float) -> dict[str, int]:
    """The same for all, but for those so slow that their turns would drag on."""
    fastest = min(laps.values())
    return {
        name: max(1, round(turn / (lap if lap > 2 * fastest else fastest)))
        for name, lap in laps.items()
    }


class Race:
    def __init__(
        self, contestants: Mapping[str, Contestant], rounds: int, round_ms: float
    ) -> None:
        laps = {name: each.time(1) * each.calls for name, each in contestants.items()}
        replays = count_replays(laps, round_ms * 1e3)
        shuffler = random.Random(0)
        self._times: dict[str, list[float]] = {name: [] for name in contestants}
        for _ in range(rounds):
            for name in shuffler.sample(list(contestants), len(contestants)):
                self._times[name].append(contestants[name].time(replays[name]))

    def microseconds(self, name: str) -> float:
        return statistics.median(self._times[name])

    def ratio(self, slower: str, faster: str) -> float:
        pairs = zip(self._times[slower], self._times[faster], strict=True)
        return statistics.median(lhs / rhs for lhs, rhs in pairs)
