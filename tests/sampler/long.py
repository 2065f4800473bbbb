#!/usr/bin/env -S python3 -B
"""Large real programs and long runs, for `make check-long`."""

import os
import re
import subprocess
from pathlib import Path

import accounting
from harness import SOURCE, Skip, expect_equal, expect_near, finish, main, need, once

PYTHON = "/usr/bin/python3"
HOUR_S = 3600
verdicts_unprofiled = {}


def cpython(suite):
    def verdicts(setting, prefix):
        results = setting.folder / f"{setting.user}.xml"
        status, _, _ = setting.run(prefix + [PYTHON, "-m", "test", "--junit-xml", results, suite],
                                   HOUR_S)
        cases = results.read_text().split("<testcase ")[1:]
        return {(re.search('name="(.*?)"', case)[1], *re.findall("<(skipped|error|failure)", case))
                for case in cases} | {("status", str(status))}

    def check(setting):
        need(PYTHON)
        if setting.run([PYTHON, "-c", f"import test.{suite}"])[0] != 0:
            raise Skip("CPython's tests are not installed (Debian: libpython3-testsuite)")
        if (suite, setting.user) not in verdicts_unprofiled:
            verdicts_unprofiled[suite, setting.user] = verdicts(setting, [])
        expected = verdicts_unprofiled[suite, setting.user]
        expect_equal("differences", verdicts(setting, setting.profiler()) ^ expected, set())
        expect_equal("lost samples", setting.profile().summary["lost_samples"], 0)
        return f"{len(expected) - 1} cases"

    return check


def make_this_project(setting):
    if setting.user is not None:
        raise Skip("that user may not reach the source")
    build = setting.folder / "build"

    def make(prefix):
        setting.run(["make", "-C", build, "clean"])
        status, _, errors = setting.run(prefix + ["make", "-s", "-j2", "-C", build], HOUR_S)
        expect_equal(errors, status, 0)
        return {path: path.read_bytes() for path in [build / "prof-sample", *build.rglob("*.so")]}

    if not build.exists():
        build.mkdir()
        subprocess.run([SOURCE / "configure", "-q", "CFLAGS=-O1"], cwd=build, check=True)
        verdicts_unprofiled["make"] = make([])
    assert make(setting.profiler("-F", "1000")) == verdicts_unprofiled["make"], "the files differ"
    profile = setting.profile()
    profile.expect_whole(unprofiled=0.2)
    return f"{profile.summary['process_count']} processes, {profile.cpu_ms / 1000:.0f} s of CPU"


def live_threads(setting):
    accounting.live_threads(setting, 2000)


def short_processes(setting):
    return accounting.short_processes(setting, 10000)


@once
def ten_minutes(setting):
    if setting.user is not None:
        raise Skip("once is enough")
    seconds = int(os.environ.get("LONG_SECONDS", "600"))
    launcher = setting.start(setting.profiler("-F", "10000") + [setting.target, "obeys"])
    launcher.stdout.readline()
    resident_kib = []
    for _ in range(10):
        print(f"b{100 * seconds}", file=launcher.stdin, flush=True)
        expect_equal("answer", launcher.stdout.readline(), "done\n")
        status = Path(f"/proc/{launcher.pid}/status").read_text()
        resident_kib.append(int(re.search(r"RssAnon:\s*(\d+)", status)[1]))
    expect_equal("the end", finish(launcher), (0, "", ""))
    profile = setting.profile()
    profile.expect_whole()
    expect_near("seconds", profile.ms(";obeys;burn") / 1000, seconds, 0.03 * seconds)
    # The compressor's buffers grow once with the largest chunk. This is under a byte a sample.
    expect_near(f"the launcher's growth in KiB, of {resident_kib}",
                resident_kib[-1] - resident_kib[1], 0, 4096)
    return f"{profile.summary['samples']} samples; the launcher's own KiB: {resident_kib}"


main({**{f"cpython-{suite}": cpython(suite) for suite in (
    "test_threading", "test_signal", "test_subprocess", "test_os", "test_select")},
    **{check.__name__: check for check in (make_this_project, live_threads, short_processes,
                                           ten_minutes)}})
