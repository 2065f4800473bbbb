"""Sets prof-sample beside other profilers, and prints the results as Markdown.

From the build directory: make compare [COMPARE='--rounds 1 sample python']
"""
import argparse
import dataclasses
import json
import os
import pathlib
import platform
import re
import signal
import sys

import costs
import markdown
import pinned
import profilers
import targets
import workloads
from running import Failed, first_line

COSTS = {"sample": costs.sample, "start": costs.start, "memory": costs.memory,
         "recordings": costs.recordings}
SECTIONS = [*workloads.WORKLOADS, *pinned.SHAPES, *COSTS]
VERSION_COMMANDS = {
    "prof-sample": (profilers.PROF_SAMPLE, "--version"),
    "perf": ("perf", "--version"),
    "gperftools": ("pkg-config", "--modversion", "libprofiler"),
    "gprofng": ("gprofng", "--version"),
    "PAPI": ("pkg-config", "--modversion", "papi"),
    "libunwind": ("pkg-config", "--modversion", "libunwind"),
    "g++": ("g++", "-dumpfullversion"),
    "CPython": ("/usr/bin/python3", "--version"),
    "sqlite3": ("sqlite3", "--version"),
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", type=str.lower, metavar="SECTION",
                        help=f"any of {', '.join(SECTIONS)}, or pinned for those six (all)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each profiler (3)")
    parser.add_argument("--pinned-rounds", type=int, default=9, help="those on one core (9)")
    parser.add_argument("--cap", type=float, default=10,
                        help="seconds after which reading a recording's stacks is stopped (10)")
    parser.add_argument("--json", type=pathlib.Path, default="compare.json",
                        help="where every round's figures go (compare.json)")
    options = parser.parse_args()
    if "pinned" in options.sections:
        options.sections = [*(each for each in options.sections if each != "pinned"), *pinned.SHAPES]
    for section in options.sections:
        if section not in SECTIONS:
            parser.error(f"no section '{section}'; choose from {', '.join(SECTIONS)}")
    if min(options.rounds, options.pinned_rounds) < 1 or options.cap <= 0:
        parser.error("the rounds and --cap must be above zero")
    if not profilers.PROF_SAMPLE.exists() or not workloads.SYNTHETIC.exists():
        parser.error("run `make compare` in the build directory")
    return options


def version(command):
    found = re.search(r"\d+(\.\d+)+", first_line(*command) or "")
    return found[0] if found else "(not found)"


def describe_setting(options):
    model = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    return {"cpu": model[1] if model else platform.machine(), "cores": len(os.sched_getaffinity(0)),
            "kernel": platform.release(), "system": platform.freedesktop_os_release()["PRETTY_NAME"],
            "user": "root" if os.geteuid() == 0 else "an ordinary user",
            "load": os.getloadavg()[0], "rounds": options.rounds, "cap_s": options.cap,
            "versions": {name: version(command) for name, command in VERSION_COMMANDS.items()}}


def show_setting(setting):
    print("## Machine and method\n")
    versions = ", ".join(f"{name} {number}" for name, number in setting["versions"].items())
    markdown.paragraph("""{cpu}, {cores} cores, Linux {kernel}, {system}; run as {user}, with a load
        of {load:.2f} at the start.""".format(**setting) + f" {versions}.")
    markdown.paragraph(f"""
        `make compare` runs the profilers in turn, all on CPU time. A cell is the median of
        {setting['rounds']} round(s), with the least and the greatest; ">" marks reading that was
        stopped at {setting['cap_s']:g} s. perf records with `{' '.join(profilers.Perf.QUICK)}`,
        which make it quicker, and its default 8 kB of stack in DWARF mode unless a row says
        more; gprofng with `-a off`.
        Plain `PAPI_overflow` is a small preload whose handler calls `unw_backtrace`. The synthetic
        workloads have frame pointers; the real programs are the distribution's.""")


def main():
    options = parse_options()
    # Leaving by an exception stops the running command and removes its files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    chosen = [section for section in SECTIONS if section in (options.sections or SECTIONS)]
    setting, results = describe_setting(options), {}
    show_setting(setting)
    groups = {"Workloads": (workloads.WORKLOADS, workloads), "On one core": (pinned.SHAPES, pinned)}
    for section in chosen:
        for title, (members, module) in groups.items():
            if section in members:
                if not members.keys() & results.keys():
                    print(f"## {title}\n")
                    markdown.paragraph(module.METHOD)
                results[section] = module.compare(section, options)
        if section in COSTS:
            results[section] = COSTS[section](options)
        sys.stdout.flush()
        options.json.write_text(json.dumps({"setting": setting, "sections": results}, indent=1,
                                           default=dataclasses.asdict) + "\n")
    targets.show(results)


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(f"compare: a workload fails without a profiler: {failure}")
