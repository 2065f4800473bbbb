"""Runs several commands on one core, in short turns, so that a noisy machine slows all alike."""
import dataclasses
import os
import select
import signal
import subprocess
import time

from running import ENVIRONMENT, Failed

TURN_SECONDS = 0.05
PATIENCE_SECONDS = 300


@dataclasses.dataclass
class Contestant:
    """A command with its folder, and the spans of time.monotonic() in which it had the core."""
    command: list
    folder: object
    temporary: object  # Its TMPDIR.
    turns: list = dataclasses.field(default_factory=list)
    process: subprocess.Popen = None

    def seconds(self, began=0, ended=float("inf")):
        """How long it had the core between those times."""
        return sum(max(0, min(stop, ended) - max(start, began)) for start, stop in self.turns)

    def start(self, core):
        """Leaves it stopped, just before its exec."""
        with (self.folder / "stderr").open("w") as stderr:
            self.process = subprocess.Popen(
                ["taskset", "-c", str(core), "sh", "-c", 'kill -STOP $$; exec "$@"', "sh",
                 *map(str, self.command)],
                cwd=self.folder, env={**ENVIRONMENT, "TMPDIR": str(self.temporary)},
                stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=stderr,
                start_new_session=True)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def take_turn(self):
        ending = os.pidfd_open(self.process.pid)
        start = time.monotonic()
        os.killpg(self.process.pid, signal.SIGCONT)
        select.select([ending], [], [], TURN_SECONDS)
        os.killpg(self.process.pid, signal.SIGSTOP)
        self.turns.append((start, time.monotonic()))
        os.close(ending)
        if self.process.poll():
            said = " ".join((self.folder / "stderr").read_text(errors="replace").split())
            raise Failed(f"exit status {self.process.returncode}: {said[:200]}")
        if self.seconds() > PATIENCE_SECONDS:
            raise Failed(f"stopped after {PATIENCE_SECONDS} s")


def run_in_turns(contestants):
    """Runs all to their ends on the last core that we may use. We keep to the others meanwhile."""
    allowed = os.sched_getaffinity(0)
    core = max(allowed)
    try:
        for contestant in contestants:
            contestant.start(core)
        os.sched_setaffinity(0, allowed - {core} or allowed)
        while running := [each for each in contestants if each.process.returncode is None]:
            for contestant in running:
                contestant.take_turn()
    finally:
        os.sched_setaffinity(0, allowed)
        for contestant in contestants:
            if contestant.process and contestant.process.returncode is None:
                os.killpg(contestant.process.pid, signal.SIGKILL)
                contestant.process.wait()
