"""Runs checks under every source, as this user and, if that is root, as nobody too.

A test file passes its checks to main(). Words on its command line choose among them, as in
`programs.py forks papi`. SAMPLE_RATE sets the rate in Hz for checks that name none, and
ROUNDS how often all are run; the users then take turns.
"""

from __future__ import annotations

import dataclasses
import itertools
import json
import os
import pwd
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

BUILD = Path(os.environ["BUILD_DIR"])
SOURCE = Path(os.environ["SOURCE_DIR"])
RATE = os.environ.get("SAMPLE_RATE", "4000")
ROUNDS = int(os.environ.get("ROUNDS", "1"))
SOURCES = ("perf", "papi", "timer")
WORK_MS = 24  # As in targets/target.h.
PATIENCE_S = 60
PREEMPTION_MS = 0.02  # The most, in a virtual machine and with a perf event to restart.
PIPE = subprocess.PIPE


class Skip(Exception):
    """The check cannot run here, for the reason given."""


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            raise Skip(f"{program} is not installed")


def expect_equal(what, actual, expected):
    assert actual == expected, f"{what}: got {actual!r}, expected {expected!r}"


def expect_near(what, actual, expected, margin):
    assert abs(actual - expected) <= margin, (
        f"{what}: got {actual:.1f}, expected {expected:.1f} +- {margin:.1f}")


def tick_ms():
    return 1000 * time.clock_getres(6)  # CLOCK_MONOTONIC_COARSE


def wait_until(what, condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


class Profile:
    """A recording's summary, and its folded stacks in milliseconds."""

    # Stacks whose weight comes a tick at a time: those of the loops' own looks at their clock.
    BY_TICKS = ";cpu_ms;"

    def __init__(self, path, preemptions=0):
        self.path, self.preemptions = path, preemptions
        self.summary = json.loads(self.view("report", "--json"))
        self.event = self.summary["events"][0]
        self.remainders = {key: 1000 * value for key, value in self.event["remainders"].items()}
        self.cpu_ms = 1000 * (self.summary["cpu_seconds"] or 0)
        lines = (line.rsplit(" ", 1) for line in self.view("fold").splitlines())
        self.stacks = [(stack, 1000 * self.event["threshold"] * int(count))
                       for stack, count in lines]

    def view(self, *words):
        done = subprocess.run([BUILD / "prof-sample", *words, self.path], capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace")

    def modules(self):
        return [row["name"] for row in json.loads(self.view("report", "--json", "--by", "module"))["modules"]]

    def ms(self, pattern=""):
        return sum(ms for stack, ms in self.stacks if re.search(pattern, stack))

    def expect(self, pattern, ms):
        """Each stretch of work may gain or lose a sample at either end: for a timer, a tick."""
        grain_ms = max(1, 1000 * self.event["threshold"])
        if self.event["source"] == "timer":
            grain_ms = max(grain_ms, tick_ms())
        stretches = max(1, ms / WORK_MS)
        # One tick may outweigh all the kernel time that it was drawn from, or be just a part of it.
        all_ms = self.ms(pattern)
        ticks_ms = sum(each for stack, each in self.stacks
                       if re.search(pattern, stack) and re.search(self.BY_TICKS, stack))
        # Being preempted takes CPU time too. That is in the kernel, where few ticks meet it.
        switches_ms = min(self.preemptions * PREEMPTION_MS, ms / 2)
        seen_ms = min(max(ms, all_ms - ticks_ms), all_ms + switches_ms)
        try:
            expect_near(pattern, seen_ms, ms, 0.15 * ms + 2 * grain_ms * stretches)
        except AssertionError as error:
            heaviest = sorted(self.stacks, key=lambda item: -item[1])[:8]
            lines = [f"{ms:8.1f} {stack[-200:]}" for stack, ms in heaviest]
            raise AssertionError("\n".join([str(error), *lines])) from None

    def total_margin_ms(self):
        return 0.03 * self.cpu_ms + 2000 * self.event["threshold"]

    def expect_whole(self, unprofiled=0.1, unarmed=False, lost=False):
        """Nothing is lost, and all adds up without leaning on [unprofiled], the catch-all."""
        expect_equal("complete", self.summary["complete"], True)
        expect_equal("left running", self.summary["processes_left_running"], 0)
        if not lost:
            expect_equal("lost samples", self.summary["lost_samples"], 0)
        expect_equal("corrupt rings", self.event["rings_corrupt"], 0)
        if not unarmed:
            expect_equal("unarmed threads", self.event["threads_unarmed"], 0)
        margin = self.total_margin_ms()
        expect_near("the summary's total", 1000 * self.event["total"], self.cpu_ms, margin)
        expect_near("the folded total", self.ms(), self.cpu_ms, margin)
        # A killed thread's last tick is among it.
        expect_near("unprofiled", self.remainders["unprofiled"], 0, unprofiled * self.cpu_ms + 12)


@dataclasses.dataclass
class Setting:
    """One source and one user, with a copy of the build that the user can reach."""

    source: str
    user: str | None
    folder: Path
    counts_kernel: bool = False  # A second event occurs there, so the sampler's signal is SIGTRAP.
    preemptions: int = 0  # In the last run, as the kernel counted them.

    def __str__(self):
        return f"{'sigtrap' if self.counts_kernel else self.source} {self.user or 'self'}"

    @property
    def target(self):
        return self.folder / "sampler-target"

    @property
    def recording(self):
        return self.folder / f"{self.user}.prof"

    def profiler(self, *options):
        rate = [] if {"-F", "-e"} & set(options) else ["-F", RATE]
        if self.counts_kernel:
            rate += ["-e", "cpu-time,page-faults:k@1M"]
        self.recording.unlink(missing_ok=True)
        return [self.folder / "prof-sample", "record", "-q", "--source", self.source, *rate,
                "-o", self.recording, *options, "--"]

    def start(self, command, env=None, prepare=None, new_session=True, **streams):
        """Starts a command in its own session or group, with pipes unless `streams` has others."""
        identity = {}
        if self.user:
            account = pwd.getpwnam(self.user)
            identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}

        def in_child():
            if not new_session:
                os.setpgid(0, 0)
            if prepare is not None:
                prepare()

        return subprocess.Popen(
            command, cwd=self.folder, text=True, start_new_session=new_session,
            preexec_fn=in_child if prepare or not new_session else None,
            env={"PATH": "/usr/bin:/bin", "HOME": str(self.folder), **(env or {})},
            **identity, **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **streams})

    def run(self, command, patience_s=PATIENCE_S, **how):
        """Returns the exit status, stdout and stderr."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nivcsw
        outcome = finish(self.start(command, **how), patience_s)
        self.preemptions = resource.getrusage(resource.RUSAGE_CHILDREN).ru_nivcsw - before
        return outcome

    def record(self, command, *options, **how):
        """Returns the stdout of a command that must succeed, and its profile."""
        status, output, errors = self.run(self.profiler(*options) + command, **how)
        expect_equal("exit status and stderr", (status, errors), (0, ""))
        return output, self.profile()

    def record_unchanged(self, command, *options, status=0, **how):
        """Returns the profile of a command that must behave as it does unprofiled."""
        key = (self.user, str(command), str(how))
        if key not in unprofiled_results:
            unprofiled_results[key] = self.run(command, **how)
        expected = unprofiled_results[key]
        if expected[0] == 77:
            raise Skip(expected[2])
        assert expected[0] == status, f"even unprofiled, it gives {expected}"
        expect_equal("behaviour", self.run(self.profiler(*options) + command, **how), expected)
        return self.profile()

    def profile(self):
        return Profile(self.recording, self.preemptions)

    def compile(self, name, *arguments):
        if not (self.folder / name).exists():
            subprocess.run([*os.environ["CC"].split(), "-D_GNU_SOURCE", "-O2", "-g", "-pthread",
                            "-o", self.folder / name, *arguments], check=True, cwd=SOURCE)
        return self.folder / name


unprofiled_results = {}


def finish(process, patience_s=PATIENCE_S):
    try:
        output, errors = process.communicate(timeout=patience_s)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise AssertionError(f"hung: {process.args}") from None
    return process.returncode, output, errors


def limit(which, value):
    """For `prepare`."""
    return lambda: resource.setrlimit(which, (value, value))


def once(check):
    """Marks a check that does not depend on the source: it runs with the first that works."""
    check.once = True
    return check


def copy_build(folder):
    folder.chmod(0o1777)
    for pattern in ("prof-sample", "prof-sample-workload", "sampler-target",
                    ".libs/libprof-sample-*.so"):
        for file in BUILD.glob(pattern):
            shutil.copy(file, folder)
    (folder / "plugins").mkdir()
    for file in BUILD.glob(".libs/sampler-*.so"):
        shutil.copy(file, folder / "plugins")


def usable_settings(folder):
    for user in (None, "nobody") if os.geteuid() == 0 else (None,):
        for source in SOURCES:
            setting = Setting(source, user, folder)
            status, _, errors = setting.run(setting.profiler("-e", "cpu-time") + ["true"])
            # A source may be forbidden here, but a failed trial is our own fault.
            assert status == 0 or (status == 125 and "trial" not in errors), errors
            if status == 0:
                yield setting
            else:
                print(f"SKIP all under {setting}: {errors}")


def sigtrap_settings(folder):
    setting = Setting("perf", None, folder, counts_kernel=True)
    if setting.run(setting.profiler() + ["true"])[0] == 0 and (
            setting.profile().event["source"] == "perf"):
        return [setting]
    print(f"SKIP all under {setting}: it takes Linux 6.11, and the right to sample the kernel")
    return []


def settings_of_round(settings, turn):
    users = list(dict.fromkeys(setting.user for setting in settings))
    return [setting for setting in settings
            if ROUNDS == 1 or setting.user == users[turn % len(users)]]


def main(checks, with_sigtrap=False):
    """`checks` maps names to functions of a Setting, or lists such functions."""
    if not isinstance(checks, dict):
        checks = {check.__name__: check for check in checks}
    sys.stdout.reconfigure(line_buffering=True)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGINT, signal.SIGQUIT):  # A background job inherits them ignored.
        signal.signal(number, signal.SIG_DFL)
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        copy_build(Path(folder))
        settings = list(usable_settings(Path(folder)))
        settings += sigtrap_settings(Path(folder)) if with_sigtrap else []
        for turn, (name, check) in itertools.product(range(ROUNDS), checks.items()):
            users = set()
            for setting in settings_of_round(settings, turn):
                title = f"{name} {setting}"
                if (not all(re.search(word, title) for word in sys.argv[1:])
                        or (hasattr(check, "once") and setting.user in users)):
                    continue
                users.add(setting.user)
                started = time.monotonic()
                try:
                    verdict, note = "PASS", check(setting) or ""
                except Skip as reason:
                    verdict, note = "SKIP", reason
                except AssertionError as error:
                    verdict, note = "FAIL", str(error) or traceback.format_exc()
                    # A rare failure may not come again.
                    if setting.recording.exists():
                        kept = BUILD / f"failed-{title.replace(' ', '-')}-{os.getpid()}.prof"
                        note += f"\nIts recording is {shutil.copy(setting.recording, kept)}"
                print(f"{verdict} {title} ({time.monotonic() - started:.2f} s) {note}")
                verdicts.append(verdict)
    print(*(f"{verdicts.count(word)} {word}" for word in ("PASS", "SKIP", "FAIL")), sep=", ")
    sys.exit(1 if "FAIL" in verdicts else 0 if "PASS" in verdicts else 77)
