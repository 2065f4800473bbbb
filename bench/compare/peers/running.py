"""Runs one command and measures it."""
import dataclasses
import os
import pathlib
import signal
import subprocess

BUILD = pathlib.Path.cwd()
BUILT = BUILD / "bench/compare/peers"
WATCH = BUILT / "watch"
# No tool may fetch debug files, and all must print numbers in one way.
ENVIRONMENT = {**os.environ, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}


class Failed(Exception):
    """A command failed; the text says how."""


class TooSlow(Failed):
    """A command was stopped at its time limit."""


@dataclasses.dataclass
class Usage:
    """What watch.c writes, and what the command printed."""
    began: float
    ended: float
    cpu: float
    peak_bytes: float
    output: str = ""

    @property
    def wall(self):
        return self.ended - self.began

    @classmethod
    def read(cls, path, output=""):
        return cls(*map(float, path.read_text().split()), output)


def run(command, folder, limit=120, cwd=None):
    """Returns the command's Usage. Its output goes through files in the folder, so nothing waits."""
    usage, out, err = folder / "usage", folder / "stdout", folder / "stderr"
    with out.open("w") as stdout, err.open("w") as stderr:
        process = subprocess.Popen([WATCH, usage, *map(str, command)], cwd=cwd or folder,
                                   env={**ENVIRONMENT, "TMPDIR": str(folder)},
                                   stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                   start_new_session=True)
    try:
        status = process.wait(limit)
    except subprocess.TimeoutExpired:
        raise TooSlow(f"stopped after {limit:.0f} s") from None
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if status != 0:
        said = " ".join(err.read_text(errors="replace").split())
        raise Failed(f"exit status {status}: {said[:200]}")
    return Usage.read(usage, out.read_text(errors="replace"))


def first_line(*command):
    """The first line that a command prints, or None if it is missing or fails."""
    try:
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.partition("\n")[0] or None
