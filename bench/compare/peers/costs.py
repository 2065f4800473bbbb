"""The sections that each isolate one cost: a sample, a start, memory, and a large recording."""
import pathlib
import re
import shutil

import markdown
import profilers as p
from rounds import Series, beside, interleave, scratch
from running import BUILD, Failed, run
from workloads import HERTZ, SYNTHETIC

FAST_HERTZ = 4000
GAP_MILLISECONDS = 500
PROCESSES = 50
THREADS = 8


def record(profiler, hertz, *command):
    with scratch() as folder:
        return run(profiler.prefix(folder, hertz) + list(command), folder)


def sample(options):
    def measure(profiler, _):
        with scratch() as folder:
            loop = [SYNTHETIC, "gaps", 0, GAP_MILLISECONDS]
            output = run(profiler.prefix(folder, FAST_HERTZ) + loop, folder).output
            samples = profiler.tally(folder).get("samples")
        gaps, median_ns = map(int, output.split())
        figures = {"gaps_per_s": gaps * 1000 / GAP_MILLISECONDS}
        if samples is not None:
            figures["hertz"] = samples * 1000 / GAP_MILLISECONDS
        if samples is None or 2 * samples > gaps:
            figures["gap_us"] = median_ns / 1e3
        return figures

    table = interleave("sample", [p.NONE, p.PERF_FP, *p.OUR_SOURCES.values(), p.PLAIN, p.PERF_DWARF,
                                  p.GPERFTOOLS_REAL_TIME], options.rounds, measure)
    print("## The cost of a sample\n")
    markdown.paragraph(f"""
        A loop 40 frames deep reads the clock while it is sampled at {FAST_HERTZ:,} Hz. The median
        gap between readings, of those over 1 µs, is the time that a sample takes from the target.
        It is left out if most gaps are not samples. perf with frame pointers (`perf record -g`) is
        the bare interrupt. Without a profiler the gaps are the machine's own, such as the kernel's
        tick.""")
    markdown.series_grid(table, {"gap_us": "Median gap, µs", "hertz": "Samples per s",
                                 "gaps_per_s": "Gaps per s"})
    return table


def start(options):
    def measure(profiler, _):
        figures = {"true_ms": 1e3 * record(profiler, HERTZ, shutil.which("true")).wall}
        if profiler is not p.PERF_UNTUNED:  # Its wait at exit would hide the difference.
            one, many = (record(profiler, HERTZ, SYNTHETIC, "tree", count, 0).wall
                         for count in (1, 1 + PROCESSES))
            figures["process_ms"] = 1e3 * (many - one) / PROCESSES
        return figures

    table = interleave("start", [p.NONE, p.OURS_UNTUNED, p.PERF_UNTUNED, p.PERF_FP, p.PERF_DWARF,
                                 p.GPERFTOOLS, p.GPROFNG, p.PLAIN], options.rounds, measure)
    for figures, alone in beside(table, p.NONE):
        if "process_ms" in figures:
            figures["added_ms"] = figures["process_ms"] - alone["process_ms"]
    print("## Starting\n")
    markdown.paragraph(f"""
        The whole recording command is timed, prof-sample's names and summary included. A further
        process is one of {PROCESSES} that fork, exec and exit in turn.""")
    markdown.series_grid(table, {"true_ms": "Recording `true`, ms",
                                 "process_ms": "Each further process, ms",
                                 "added_ms": "Of that, added, ms"})
    return table


def memory(options):
    def measure(profiler, _):
        one, many = (int(record(profiler, FAST_HERTZ, SYNTHETIC, "threads", count, 200)
                         .output.split()[-1]) for count in (0, THREADS))
        return {"resident_mb": one / 1e6, "thread_kb": (many - one) / THREADS / 1e3}

    table = interleave("memory", [p.NONE, p.OURS, p.GPERFTOOLS, p.GPROFNG, p.PLAIN], options.rounds,
                       measure)
    for figures, alone in beside(table, p.NONE):
        figures["added_mb"] = figures["resident_mb"] - alone["resident_mb"]
        figures["added_thread_kb"] = figures["thread_kb"] - alone["thread_kb"]
    print("## Memory in the target\n")
    markdown.paragraph(f"""
        Resident memory, shared pages included, of a small program with no further thread and with
        {THREADS}. Each works 40 frames deep while {FAST_HERTZ:,} Hz is asked for. Only the
        pages of a buffer that get used count, so longer or more varied work can add more. perf puts
        nothing in the target.""")
    markdown.series_grid(table, {"resident_mb": "Resident, MB", "added_mb": "Added, MB",
                                 "added_thread_kb": "Added per thread, kB"})
    return table


def recordings(_):
    print("## Large recordings\n")
    script = pathlib.Path(__file__).resolve().parents[1] / "recordings.sh"
    try:
        with scratch() as folder:
            output = run(["bash", script], folder, limit=600, cwd=BUILD).output
    except Failed as failure:
        markdown.paragraph(f"{script.name} failed: {failure}")
        return {}
    rows = re.findall(r"^(.*?) +([\d.]+) s +([\d.]+) s CPU +(\d+) MB$", output, re.M)
    columns = {"wall_s": "Elapsed, s", "cpu_s": "CPU, s", "peak_mb": "Peak, MB"}
    table, subject = {}, ""
    for label, *figures in rows:
        label = label.replace("those", subject)  # It stands for the input of the row before.
        subject = label.partition(": ")[2]
        table[label] = Series([dict(zip(columns, map(float, figures)))])
    markdown.paragraph("Each is the median of three runs, on stacks grown from a CPython recording.")
    markdown.series_grid(table, columns, first="Command")
    return table
