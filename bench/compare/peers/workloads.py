"""The section that runs every profiler on six workloads, from recording to stacks."""
import dataclasses
import pathlib
import shutil

import markdown
import profilers as p
from rounds import Series, beside, interleave, scratch
from running import BUILT, WATCH, Usage, run

PROGRAMS = pathlib.Path(__file__).resolve().parents[3] / "tests/src/record/programs"
SYNTHETIC = BUILT / "workload"
HERTZ = 1000
SLOW_SECONDS = 3


@dataclasses.dataclass
class Workload:
    title: str
    command: list
    # Whether the targets name it. Only then is perf's slow search for inlined frames timed.
    has_targets: bool = False
    # Whether its stacks outgrow the 8 kB that perf copies by default.
    has_large_stacks: bool = False


WORKLOADS = {
    "deep": Workload("A loop 40 frames deep", [SYNTHETIC, "threads", 0, 500]),
    "compiler": Workload("`g++ -O2`", ["g++", "-O2", "-c", PROGRAMS / "templates.cpp"],
                         has_targets=True, has_large_stacks=True),
    "python": Workload("CPython", ["/usr/bin/python3", PROGRAMS / "mixed.py", 30000],
                       has_targets=True),
    "sqlite": Workload("sqlite3", ["sqlite3", ":memory:", f".read '{PROGRAMS}/queries.sql'"],
                       has_large_stacks=True),
    "threads": Workload("Four threads", [SYNTHETIC, "threads", 4, 150]),
    "tree": Workload("A tree of 50 short processes", [SYNTHETIC, "tree", 50, 4]),
}
COLUMNS = {
    "hertz": "Samples per CPU s", "cost_us": "Cost per sample, µs", "slowdown_percent": "Slowdown, %",
    "whole_percent": "Whole stacks, %", "sample_bytes": "Bytes per sample",
    "folded_s": "Exit to stacks, s", "target_mb": "Target's peak, MB", "peak_mb": "Any peak, MB",
}
METHOD = f"""
    All are asked for {HERTZ:,} samples per CPU second. Cost per sample is the target's added CPU
    time, start-up included, over its samples, and slowdown is its added elapsed time, both against
    the same round's run without a profiler; noise can make them negative. A stack is whole if it
    reaches the entry point of the process or thread. Exit to stacks runs from the target's exit to
    the end of `prof-sample fold` or `google-pprof --collapsed`, both with inlined frames, or of
    `perf script --no-inline` or `gprofng display text -dprofile`, whose output is still to be
    folded. Reading that takes over {SLOW_SECONDS} s is done once. Only prof-sample's bytes include
    names; the plain handler keeps bare addresses and has no reader. Any peak is the resident memory
    of the largest process, target included, while recording or reading."""


def read_stacks(profiler, folder, cap, recording, target):
    stacks = profiler.stacks(folder, cap)
    if stacks is None:
        return {}
    figures = timed("folded_s", stacks, recording.ended - target.ended)
    figures["peak_mb"] = max(recording.peak_bytes, stacks.peak_bytes) / 1e6
    if stacks.count:
        figures["whole_percent"] = 100 * stacks.whole / stacks.count
    return figures


def timed(key, stacks, finishing):
    return {key: finishing + stacks.seconds, **({key + "_capped": True} if stacks.capped else {})}


def measure(workload, profiler, earlier, cap):
    with scratch() as folder:
        watched = [WATCH, folder / "target", *workload.command]
        recording = run(profiler.prefix(folder, HERTZ) + watched, folder)
        target = Usage.read(folder / "target")
        figures = {"wall_s": target.wall, "cpu_s": target.cpu, "target_mb": target.peak_bytes / 1e6,
                   **profiler.tally(folder)}
        if "samples" in figures:
            figures["hertz"] = figures["samples"] / target.cpu
        if not figures.get("samples"):
            return figures
        figures["sample_bytes"] = p.recording_bytes(folder) / figures["samples"]
        if profiler is p.OURS or max(earlier.values("folded_s"), default=0) < SLOW_SECONDS:
            figures.update(read_stacks(profiler, folder, cap, recording, target))
        if profiler is p.PERF_DWARF and workload.has_targets and not earlier.rounds:
            stacks = profiler.stacks(folder, cap, inlines=True)
            figures.update(timed("inlines_s", stacks, recording.ended - target.ended))
        return figures


def compare(name, options):
    workload = WORKLOADS[name]
    print(f"### {workload.title}\n")
    if not shutil.which(workload.command[0]):
        markdown.paragraph(f"Not run: {workload.command[0]} is not installed.")
        return {}
    with scratch() as folder:
        run(workload.command, folder)  # Brings its files into memory.
    perf = [p.PERF_FP, p.PERF_DWARF, p.PERF_ZSTD] + [p.PERF_DEEP] * workload.has_large_stacks
    profilers = [p.NONE, p.OURS, *perf, p.GPERFTOOLS, p.GPROFNG, p.PLAIN]
    table = interleave(name, profilers, options.rounds,
                       lambda profiler, earlier: measure(workload, profiler, earlier, options.cap))
    for figures, alone in beside(table, p.NONE):
        figures["slowdown_percent"] = 100 * (figures["wall_s"] / alone["wall_s"] - 1)
        figures["added_mb"] = figures["target_mb"] - alone["target_mb"]
        if figures["samples"]:
            figures["cost_us"] = 1e6 * (figures["cpu_s"] - alone["cpu_s"]) / figures["samples"]
    markdown.series_grid(table, COLUMNS)
    markdown.paragraph(remarks(table, workload, options.cap))
    return table


def remarks(table, workload, cap):
    def cell(profiler, key):
        series = table[profiler.name]
        return markdown.spread(Series() if series.problem else series, key)

    text = f"Alone it takes {cell(p.NONE, 'wall_s')} s."
    if workload.has_targets:
        text += f""" With inlined frames, `perf script` ends {cell(p.PERF_DWARF, 'inlines_s')} s
            after the target (one run, capped at {cap:g} s). Mean time in prof-sample's handler:
            {cell(p.OURS, 'unwind_us')} µs; in `unw_backtrace`: {cell(p.PLAIN, 'unwind_us')} µs."""
    slow = [name for name, series in table.items()
            if series.median("hertz") is not None and series.median("hertz") < HERTZ / 2]
    if slow:
        text += f" Under half the rate asked for, so with coarse figures: {'; '.join(slow)}."
    return text
