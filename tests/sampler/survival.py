#!/usr/bin/env -S python3 -B
"""Signals, terminals, deaths, full disks and pauses harm neither the target nor the recording."""

import dataclasses
import fcntl
import itertools
import os
import pty
import re
import resource
import select
import shlex
import shutil
import signal
import termios
import time
from pathlib import Path

from harness import (PATIENCE_S, WORK_MS, Skip, expect_equal, expect_near, finish, limit, main,
                     once, wait_until)

SEEDS = itertools.count()


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def segments_of(pid):
    rows = (line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:])
    return {row[1]: row[2] for row in rows if row[4] == str(pid)}


class Run:
    """The program `obeys` under the profiler."""

    def __init__(self, setting, *options):
        self.setting = setting
        self.launcher = setting.start(setting.profiler(*options) + [setting.target, "obeys"],
                                      new_session=False)
        self.pid = int(self.hear().split()[1])

    def hear(self):
        return self.launcher.stdout.readline()

    def send(self, line):
        self.launcher.stdin.write(line + "\n")
        self.launcher.stdin.flush()

    def tell(self, line):
        self.send(line)
        expect_equal("answer", self.hear(), "done\n")

    def end(self, status=0):
        expect_equal("the end", finish(self.launcher), (status, "", ""))
        return self.setting.profile()

    def wait_until_written(self):
        """All that the program has done so far comes before a further piece of work."""
        self.tell("b12")
        def has():
            status, folded, _ = self.setting.run(
                [self.setting.folder / "prof-sample", "fold", self.setting.recording])
            return status == 0 and ";obeys;burn" in folded
        wait_until("the growing file has caught up", has)


def expect_incomplete(setting):
    profile = setting.profile()
    expect_equal("complete", profile.summary["complete"], False)
    profile.expect(";first", WORK_MS)
    _, text, warnings = setting.run([setting.folder / "prof-sample", "report", setting.recording])
    assert "incomplete" in text + warnings, text + warnings


def launcher_killed(setting):
    run = Run(setting)
    run.tell("1")
    run.wait_until_written()
    expect_incomplete(setting)
    run.launcher.kill()
    run.launcher.wait()
    run.tell("2")
    run.tell("x")
    expect_equal("the end", finish(run.launcher), (-signal.SIGKILL, "", ""))
    expect_incomplete(setting)
    wait_until("the rings are gone", lambda: not segments_of(run.launcher.pid))


@once
def disk_fills(setting):
    run = Run(setting)
    run.tell("1")
    run.wait_until_written()
    room = setting.recording.stat().st_size + 10
    expect_equal("prlimit", setting.run(
        ["prlimit", "--pid", str(run.launcher.pid), f"--fsize={room}"])[0], 0)
    run.tell("2")
    wait_until("the file is full", lambda: setting.recording.stat().st_size >= room)
    run.tell("2")
    status, _, errors = finish(run.launcher)
    assert status == 125 and "File too large" in errors, (status, errors)
    expect_incomplete(setting)


@once
def launcher_stopped(setting):
    """A full ring costs samples, which are counted, and never holds the target up."""
    run = Run(setting, "-F", "20000")
    run.launcher.send_signal(signal.SIGSTOP)
    run.tell("b600")
    run.launcher.send_signal(signal.SIGCONT)
    profile = run.end()
    if setting.source != "timer":
        assert profile.summary["lost_samples"] > 0 and profile.remainders["lost"] > 0
    profile.expect(r";burn|\[lost|\[kernel", 600)


def killed_from_outside(setting):
    run = Run(setting)
    run.tell("1")
    os.kill(run.pid, signal.SIGKILL)
    profile = run.end(-signal.SIGKILL)
    profile.expect(";first", WORK_MS)
    profile.expect_whole()


@once
def signals_arrive_once(setting):
    run = Run(setting)
    for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGTRAP, signal.SIGRTMIN):
        run.tell(f"h{number}")
        for send in (os.kill, os.killpg):
            send(run.launcher.pid, number)
            expect_equal("signal", run.hear(), f"got {chr(64 + number)}\n")
            time.sleep(0.03)
            run.tell("b1")
    run.end()


@once
def stopped_and_continued_alone(setting):
    run = Run(setting)
    os.kill(run.pid, signal.SIGTSTP)
    wait_until("the launcher stops too", lambda: state(run.launcher.pid) == "T")
    os.kill(run.pid, signal.SIGCONT)
    run.tell("1")
    run.tell(f"h{signal.SIGTSTP}")
    wait_until("the launcher goes on too", lambda: state(run.launcher.pid) != "T")
    os.killpg(run.launcher.pid, signal.SIGTSTP)
    expect_equal("signal", run.hear(), "got T\n")
    run.end().expect(";first", WORK_MS)


class Terminal:
    """An interactive shell on a pseudo-terminal."""

    def __init__(self, setting):
        self.master, slave = pty.openpty()
        self.shell = setting.start(
            ["bash", "--norc", "-i"], stdin=slave, stdout=slave, stderr=slave,
            env={"PS1": "ready> ", "TERM": "dumb", "HISTFILE": ""},
            prepare=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(slave)
        self.type("", "ready> ")

    def type(self, keys, answer):
        os.write(self.master, keys.encode())
        seen = ""
        while not re.search(answer, seen, re.DOTALL):
            assert select.select([self.master], [], [], PATIENCE_S)[0], f"no {answer} in {seen}"
            seen += os.read(self.master, 4096).decode()

    def bring_back(self):
        self.type("fg\n", "obeys")
        wait_until("the job has the terminal", lambda: os.tcgetpgrp(self.master) != self.shell.pid)


def job_control(setting):
    terminal = Terminal(setting)
    try:
        command = shlex.join(map(str, setting.profiler() + [setting.target, "obeys"]))
        terminal.type(command + "\n", r"pid \d")
        terminal.type("1\n", "done")
        terminal.type("\x1a", "Stopped.*ready> ")
        terminal.type("set -b; bg\n", r"obeys &.*Stopped")  # It reads the terminal.
        terminal.bring_back()
        terminal.type(f"r{signal.SIGSTOP}\n", "Stopped.*ready> ")
        terminal.type("fg\n", "done")
        terminal.type("2\n", "done")
        terminal.type("\x03", "ready> ")
        terminal.type("echo status $?\n", "status 130")
    finally:
        os.close(terminal.master)
        terminal.shell.wait()
    profile = setting.profile()
    profile.expect(";first", WORK_MS)
    profile.expect(";second", WORK_MS)
    profile.expect_whole()


@once
def idle_daemon_is_left_running(setting):
    os.mkfifo(fifo := setting.folder / f"fifo-{setting.user}")
    fifo.chmod(0o666)
    output, profile = setting.record(
        ["sh", "-c", f"setsid sh -c 'read go <{fifo}; {setting.target} plain; echo well >{fifo}' "
                     "<&- >&- 2>&- &"])
    expect_equal("left running", profile.summary["processes_left_running"], 1)
    fifo.write_text("go\n")
    expect_equal("the daemon", fifo.read_text(), "well\n")


@once
def private_and_tidy(setting):
    before = set(setting.folder.iterdir()) | {setting.recording}
    run = Run(setting)
    segments = segments_of(run.launcher.pid)
    expect_equal("modes, and marked for removal", set(segments.values()), {"1600"})
    if setting.user is None and os.geteuid() == 0:
        other = dataclasses.replace(setting, user="nobody")
        for segment in segments:
            expect_equal("another user", other.run([setting.target, "is_refused_segment", segment]),
                         (0, "", ""))
    children = Path(f"/proc/{run.launcher.pid}/task/{run.launcher.pid}/children").read_text()
    run.end()
    expect_equal("segments", segments_of(run.launcher.pid), {})
    expect_equal("children", {state(pid) for pid in children.split()}, {"Z"})
    expect_equal("files", set(setting.folder.iterdir()), before)


def scribbler(setting):
    for seed in itertools.islice(SEEDS, 3):
        output, profile = setting.record([setting.target, "scribbles", str(seed)],
                                         prepare=limit(resource.RLIMIT_DATA, 1 << 30))
        assert int(output) >= 1 and profile.summary["complete"], seed


@once
def target_gives_up_root(setting):
    if setting.user is not None or os.geteuid() != 0:
        raise Skip("it takes root")
    setting.record([setting.target, "tries_to_write_published"])


def pause_and_resume(setting):
    run = Run(setting)
    for verb, work in (("pause", "1"), ("resume", "2")):
        expect_equal(verb, setting.run(
            [setting.folder / "prof-sample", verb, str(run.launcher.pid)]), (0, "", ""))
        run.tell(work)
    profile = run.end()
    profile.expect(";first", 0)
    profile.expect(";second", WORK_MS)
    expect_near("paused", 1000 * profile.summary["paused_cpu_seconds"], WORK_MS, 10)
    assert profile.remainders["unprofiled"] < 10, profile.remainders


@once
def delay_and_duration(setting):
    for options, kept, dropped in ((("--delay", "700ms"), ";second", ";first"),
                                   (("--duration", "0.7"), ";first", ";second")):
        started = time.monotonic()
        run = Run(setting, *options)
        run.tell("1")
        was_quick = time.monotonic() - started < 0.7
        time.sleep(0.9)
        run.tell("2")
        profile = run.end()
        if not was_quick:
            raise Skip("the machine is too busy")
        profile.expect(kept, WORK_MS)
        profile.expect(dropped, 0)


@once
def setuid_target(setting):
    if setting.user is None:
        raise Skip("it takes a second user")
    program = setting.folder / "setuid-true"
    shutil.copy(shutil.which("true"), program)
    program.chmod(0o4755)
    status, _, errors = setting.run(setting.profiler() + [program])
    assert status == 125 and "setuid" in errors, (status, errors)
    setting.record_unchanged(["sh", "-c", f"{program}; echo $?"])


main([launcher_killed, disk_fills, launcher_stopped, killed_from_outside, signals_arrive_once,
      stopped_and_continued_alone, job_control, idle_daemon_is_left_running, private_and_tidy,
      scribbler, target_gives_up_root, pause_and_resume, delay_and_duration, setuid_target])
