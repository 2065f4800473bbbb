#!/usr/bin/env -S python3 -B
"""check.py SOURCE WORK [WORD...]: hardware counters on aarch64, under QEMU.

Every check runs on each kernel, as root and as an ordinary user. Words narrow that: a kernel's
version, `root` or `user`, and patterns for the names of checks, as in `6.12 root evicted ^forks`.
The status is 1 if a check fails, and 77 if a tool or a kernel cannot be had.
"""

import os
import re
import shutil
import subprocess
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "sampler"))

import awkward
import counters
from guest import USERS, Guest
from harness import Skip

# Each with the Debian release that has it.
KERNELS = {"6.12": "trixie", "6.1": "bookworm", "5.10": "bullseye"}
TOOLS = ("qemu-system-aarch64", "aarch64-linux-gnu-gcc", "apt-get", "dpkg", "cpio")
UNAVAILABLE = 77


def prepare(source, work, kernels, pool):
    """Builds the guests' files and fetches their kernels, or exits."""
    missing = [tool for tool in TOOLS if shutil.which(tool) is None]
    if missing:
        print(f"check-pmu cannot run: install {', '.join(missing)}", file=sys.stderr)
        sys.exit(UNAVAILABLE)
    steps = [[HERE / "build.sh", source, work],
             *([HERE / "kernel.sh", work / f"linux-{kernel}", KERNELS[kernel], kernel]
               for kernel in kernels)]
    statuses = set(pool.map(subprocess.call, steps)) - {0}
    if statuses:
        sys.exit(UNAVAILABLE if statuses == {UNAVAILABLE} else 1)


def share_out(checks, guests):
    for check in checks:
        able = [guest for guest in guests
                if guest.user in check.users and guest.newer_cpu == check.newer_cpu]
        for guest in [min(able, key=lambda guest: len(guest.checks))] if check.once else able:
            guest.checks.append(check)


def judge(check, results, guest):
    if results is None:
        return "FAIL", f"the guest stopped before it ended: see {guest.folder / 'console'}"
    try:
        check.judge(results)
    except Skip as reason:
        return "SKIP", reason
    except AssertionError as error:
        return "FAIL", str(error) or traceback.format_exc()
    except Exception:  # Such as a field that is missing: the other checks must still be judged.
        return "FAIL", traceback.format_exc()
    return "PASS", ""


def run(guest):
    """Returns a verdict and a title for each of its checks."""
    verdicts = []
    started = time.monotonic()
    for check, results in guest.boot():
        verdict, note = judge(check, results, guest)
        title, now = f"{check.name} {guest}", time.monotonic()
        # One write, so that the guests' lines do not mix.
        sys.stdout.write(f"{verdict} {title} ({now - started:.1f} s) {note}\n")
        verdicts.append((verdict, title))
        started = now
    return verdicts


def main(source, work, *words):
    sys.stdout.reconfigure(line_buffering=True)
    work = Path(work).resolve()
    kernels = [kernel for kernel in KERNELS if kernel in words] or KERNELS
    users = [user for user in USERS if user in words] or USERS
    patterns = [word for word in words if word not in KERNELS and word not in USERS]
    guests = [Guest(work, kernel, user) for kernel in kernels for user in users]
    guests.insert(0, Guest(work, guests[0].kernel, guests[0].user, newer_cpu=True))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        prepare(source, work, kernels, pool)
        checks = [check for check in counters.CHECKS + awkward.checks(work / "guest")
                  if set(check.users) & set(users)]
        for pattern in patterns:
            if not any(re.search(pattern, check.name) for check in checks):
                sys.exit(f"'{pattern}' is no kernel ({', '.join(KERNELS)}), no user "
                         f"({', '.join(USERS)}), and matches no check of the chosen users")
        share_out((check for check in checks if re.search("|".join(patterns), check.name)), guests)
        verdicts = sum(pool.map(run, (guest for guest in guests if guest.checks)), [])

    for title in sorted(title for verdict, title in verdicts if verdict == "FAIL"):
        print(f"Failed: {title}")
    counts = {word: sum(verdict == word for verdict, _ in verdicts)
              for word in ("PASS", "SKIP", "FAIL")}
    print(f"The guests' files are in {work / 'out'}")
    print(*(f"{count} {word}" for word, count in counts.items()), sep=", ")
    sys.exit(1 if counts["FAIL"] else 0 if counts["PASS"] else UNAVAILABLE)


if __name__ == "__main__":
    main(*sys.argv[1:])
