"""Interleaves the profilers, and keeps every round's figures."""
import contextlib
import dataclasses
import pathlib
import statistics
import sys
import tempfile

from running import Failed


@dataclasses.dataclass
class Series:
    """One profiler's figures in one table: a dictionary for each round, or why there are none."""
    rounds: list = dataclasses.field(default_factory=list)
    problem: str = None

    def values(self, key):
        return [figures[key] for figures in self.rounds if key in figures]

    def median(self, key):
        values = self.values(key)
        return statistics.median(values) if values and not self.problem else None


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="compare-") as folder:
        yield pathlib.Path(folder)


def interleave(title, profilers, count, measure):
    """Returns a Series by each profiler's name, of measure(profiler, its Series so far).

    Every round runs them all, in an order that rotates. One that fails is not run again.
    """
    table = {profiler.name: Series(problem=profiler.obstacle()) for profiler in profilers}
    for number in range(count):
        print(f"{title}: round {number + 1} of {count}", file=sys.stderr)
        turn = number * len(profilers) // count
        for profiler in profilers[turn:] + profilers[:turn]:
            series = table[profiler.name]
            try:
                if not series.problem:
                    series.rounds.append(measure(profiler, series))
            except Failed as failure:
                series.problem = f"failed in round {number + 1}: {failure}"
    return table


def beside(table, baseline):
    """Yields each round's figures with the baseline's figures of the same round."""
    for series in table.values():
        if series is not table[baseline.name]:
            yield from zip(series.rounds, table[baseline.name].rounds)
