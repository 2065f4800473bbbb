"""The rows of tests/sampler/programs.py under the default event, each judged by its own check."""

import dataclasses
import math
import shlex
from pathlib import Path

from guest import Check, Results
from harness import RATE, Profile, Skip, expect_equal, expect_near
from programs import ROWS

TARGET = "/bin/sampler-target"
CYCLES_PER_SECOND = 1e9
TICK_MS = 4


class CycleProfile(Profile):
    """A recording of cycles, in the units of a clock's."""

    # A clock's remainder is exact, but that of cycles is 4 ms for each tick that met the kernel.
    BY_TICKS = Profile.BY_TICKS + r"|\[kernel time\]"

    def __init__(self, path):
        super().__init__(path)
        expect_equal("event", self.event["name"], "PAPI_TOT_CYC")
        for field in ("threshold", "total"):
            self.event[field] /= CYCLES_PER_SECOND
        self.remainders = {key: value / CYCLES_PER_SECOND for key, value in self.remainders.items()}
        self.stacks = [(stack, value / CYCLES_PER_SECOND) for stack, value in self.stacks]
        expect_near("the total, in ms", 1000 * self.event["total_seconds"], self.cpu_ms,
                    0.01 * self.cpu_ms)

    def total_margin_ms(self):
        """The kernel's cycles are estimated by ticks, so three binomial deviations are added."""
        return super().total_margin_ms() + 3 * math.sqrt(self.cpu_ms * TICK_MS / 4)


@dataclasses.dataclass
class Replay:
    """Stands in for the harness's Setting, with the runs that the guest has made."""

    results: Results
    target = TARGET

    def record_unchanged(self, _command, status, **_how):
        expected = self.results.outcome("unprofiled")
        assert expected[0] == status, f"even unprofiled, it gives {expected}"
        expect_equal("behaviour", self.results.outcome("profiled"), expected)
        return CycleProfile(self.results.folder / "record.prof")


def skipped(name, reason):
    def judge(_results):
        raise Skip(reason)

    return Check(name, "", judge)


def check_of_row(name, row, root: Path):
    variables = []
    if row.preload:
        library = min(root.glob(f"lib/lib{row.preload}.so.*"), default=None)
        if library is None:
            return skipped(name, f"the guest has no lib{row.preload}: add it in sysroot.sh")
        variables = [f"LD_PRELOAD={library.name}"]
    if "throw" in name and not (root / "bin/plugins/sampler-throw.so").exists():
        return skipped(name, "aarch64-linux-gnu-g++ is not installed")
    profiler = ["prof-sample", "record", "-q", "-F", RATE, "-o", "record.prof", "--"]
    # QEMU starts a process a third faster at the same addresses. The other checks keep them random.
    lines = (["sysctl", "-qw", "kernel.randomize_va_space=0"],
             ["ulimit", "-l", "8192"],  # The usual limit, and the default from Linux 5.16.
             ["run", "unprofiled", *variables, TARGET, *row.words],
             ["run", "profiled", *variables, *profiler, TARGET, *row.words])
    return Check(name, "\n".join(map(shlex.join, lines)), lambda results: row(Replay(results)))


def checks(root):
    """`root` holds the guest's files."""
    return [check_of_row(name, row, root) for name, row in ROWS.items()]
