"""The sections that share one core between target and profiler, as a pinned rank does."""
import contextlib
import json
import shutil
import sys

import markdown
import profilers as p
from rounds import Series, beside, scratch
from running import WATCH, Failed, Usage, run
from turns import TURN_SECONDS, Contestant, run_in_turns
from workloads import HERTZ, SYNTHETIC, WORKLOADS, Workload

SHAPES = {
    "pinned-compiler": WORKLOADS["compiler"],
    "pinned-python": Workload("CPython", [*WORKLOADS["python"].command[:-1], 60000]),
    "pinned-threads": Workload("Brief threads", [SYNTHETIC, "brief-threads", 12000, 50000]),
    "pinned-programs": Workload("Brief programs", [SYNTHETIC, "brief-programs", 1200, 0]),
    "pinned-ping-pong": Workload("A pipe ping-pong", [SYNTHETIC, "ping-pong", 250000, 0]),
    "pinned-stencil": Workload("A stencil", [SYNTHETIC, "stencil", 100, 128]),
}
FIRST_RUN = p.ProfSample("prof-sample, no rules kept", "-q", "-e", "cpu-time")
DEFAULT = p.ProfSample("prof-sample", "-q", "-e", "cpu-time")
PAPI_EVENT = p.ProfSample("a PAPI event", "-q", "-e", "perf::TASK-CLOCK")
BUDGET = p.ProfSample("`--max-overhead 2`", "-q", "-e", "cpu-time", "--max-overhead", 2)
SOURCES = [p.ProfSample(f"`--source {source}`", "-q", "-e", "cpu-time", "--source", source)
           for source in ("perf", "papi", "timer", "outside")]
PROFILERS = [p.NONE, p.PERF_ZSTD, DEFAULT, FIRST_RUN, PAPI_EVENT, *SOURCES, BUDGET]
COLUMNS = {"lost_percent": "Lost by the target, %", "whole_percent": "By the whole command, %",
           "reported_percent": "Reported, %", "launcher_percent": "Launcher, % of the target"}
METHOD = f"""
    Target and profiler share one core. In each round all the profilers run at once, but take turns
    of {1000 * TURN_SECONDS:g} ms with the core, stopped in between; a command's elapsed time is the
    sum of its turns. A loss is the share of that time by which it exceeds the same round's without a
    profiler: from the target's start to its end, or of the whole recording command. The latter is
    what prof-sample reports. The launcher's figure is its CPU time while the target runs. Timeouts
    also run out between turns, so a tool's waits count for less, and its polling for more."""


def figures_of(profiler, contestant):
    figures = {"command_s": contestant.seconds()}
    if profiler is not PAPI_EVENT:
        target = Usage.read(contestant.folder / "target")
        figures["target_s"] = contestant.seconds(target.began, target.ended)
    if isinstance(profiler, p.ProfSample):
        report = json.loads(run([p.PROF_SAMPLE, "report", "--json", p.DATA], contestant.folder).output)
        figures["reported_percent"] = report["overhead_percent"]
        figures["launcher_percent"] = 100 * report["launcher_cpu_seconds"] / report["cpu_seconds"]
        figures["overhead_seconds"] = report["overhead_seconds"]
    return figures


def command_for(profiler, folder, workload):
    # PAPI is loaded only into the command itself, so nothing may stand between.
    watch = [] if profiler is PAPI_EVENT else [WATCH, folder / "target"]
    return [*profiler.prefix(folder, HERTZ), *watch, *workload.command]


def run_round(workload, profilers, kept, table):
    """`kept` is the temporary directory that lasts from round to round, and so keeps the rules."""
    with contextlib.ExitStack() as stack:
        folders = [stack.enter_context(scratch()) for _ in profilers]
        contestants = [
            Contestant(command_for(profiler, folder, workload), folder,
                       folder if profiler is FIRST_RUN else kept)
            for profiler, folder in zip(profilers, folders)]
        run_in_turns(contestants)
        for profiler, contestant in zip(profilers, contestants):
            table[profiler.name].rounds.append(figures_of(profiler, contestant))


def obstacle(profiler):
    """Why it cannot take part, or None."""
    if profiler.obstacle():
        return profiler.obstacle()
    try:
        with scratch() as folder:
            run([*profiler.prefix(folder, HERTZ), "true"], folder)
    except Failed as failure:
        return f"failed: {failure}"
    return None


def compare(name, options):
    workload = SHAPES[name]
    print(f"### {workload.title}\n")
    if not shutil.which(workload.command[0]):
        markdown.paragraph(f"Not run: {workload.command[0]} is not installed.")
        return {}
    table = {profiler.name: Series(problem=obstacle(profiler)) for profiler in PROFILERS}
    able = [profiler for profiler in PROFILERS if not table[profiler.name].problem]
    count = options.pinned_rounds
    with scratch() as kept:
        run([*DEFAULT.prefix(kept, HERTZ), *workload.command], kept)
        for number in range(count):
            print(f"{name}: round {number + 1} of {count}", file=sys.stderr)
            turn = number * len(able) // count
            run_round(workload, able[turn:] + able[:turn], kept, table)
    for figures, alone in beside(table, p.NONE):
        if "target_s" in figures:
            figures["lost_percent"] = 100 * (1 - alone["target_s"] / figures["target_s"])
        figures["whole_percent"] = 100 * (1 - alone["command_s"] / figures["command_s"])
    markdown.series_grid(table, COLUMNS)
    markdown.paragraph(f"Alone it takes {markdown.spread(table[p.NONE.name], 'target_s')} s.")
    return table
