"""The project's speed targets, against the medians of this run."""
import markdown
import pinned
import profilers as p
from rounds import Series
from workloads import WORKLOADS

LARGE, SMALL = "10 M samples, 1 M stacks", "1 M samples, 100 k stacks"


class Figure:
    """One median of the results. Its value is None if that was not measured."""

    def __init__(self, results, section, row, key, unit):
        series = results.get(section, {}).get(getattr(row, "name", row), Series())
        self.value = series.median(key)
        self.capped = bool(series.values(key + "_capped"))
        self.text = series.problem or markdown.ABSENT
        if self.value is not None:
            self.text = f"{'> ' * self.capped}{markdown.number(self.value)} {unit}"


def verdict(is_met):
    return "met" if is_met else "**not met**"


def at_most(what, ours, limit, unit):
    outcome = "not measured" if ours.value is None else verdict(ours.value <= limit)
    return [what, ours.text, "", "", f"at most {limit:g} {unit}", outcome]


def within(what, ours, other, factor):
    """Ours may be at most the factor times the other. Below 1, it is shown as "N times less"."""
    target = f"at most {factor:g}x" if factor > 1 else f"{1 / factor:.3g}x less" if factor < 1 else "less"
    if not ours.value or not other.value or other.value < 0 or ours.capped:
        return [what, ours.text, other.text, "", target, "not measured"]
    ratio = ours.value / other.value
    shown = f"{markdown.number(ratio)}x" if factor > 1 or ratio > 1 else \
        f"{'> ' * other.capped}{markdown.number(1 / ratio)}x less"
    outcome = "unknown: raise `--cap`" if other.capped and ratio > factor else verdict(ratio <= factor)
    return [what, ours.text, other.text, shown, target, outcome]


def sample_rows(results):
    perf, papi, bare, plain = (
        Figure(results, "sample", profiler, "gap_us", "µs")
        for profiler in (p.OUR_SOURCES["perf"], p.OUR_SOURCES["papi"], p.PERF_FP, p.PLAIN))
    yield within("A `perf` sample, against plain `PAPI_overflow`", perf, plain, 1 / 2)
    yield within("A `perf` sample, against the bare interrupt", perf, bare, 1.3)
    yield within("A `papi` sample, against a `perf` sample", papi, perf, 1.15)
    yield within("A `papi` sample, against plain `PAPI_overflow`", papi, plain, 1.1)


def workload_rows(results, name):
    def row(what, key, unit, peer, factor, peer_key=None):
        return within(f"{WORKLOADS[name].title}: {what}", Figure(results, name, p.OURS, key, unit),
                      Figure(results, name, peer, peer_key or key, unit), factor)

    yield row("time in the handler, against `unw_backtrace`", "unwind_us", "µs", p.PLAIN, 1 / 3)
    yield row("exit to stacks, against `perf script`", "folded_s", "s", p.PERF_DWARF, 1 / 5,
              "inlines_s")
    yield row("exit to stacks, against `perf script --no-inline`", "folded_s", "s", p.PERF_DWARF, 1)
    yield row("bytes per sample, against `perf record -z`", "sample_bytes", "B", p.PERF_ZSTD, 1 / 5)
    yield at_most(f"{WORKLOADS[name].title}: memory added to the target",
                  Figure(results, name, p.OURS, "added_mb", "MB"), 4, "MB")


# The most that each shape may lose, as a multiple of what it loses to perf's DWARF mode.
PINNED_FACTORS = {"pinned-compiler": 0.6, "pinned-python": 0.6, "pinned-threads": 0.5,
                  "pinned-programs": 1}


def pinned_rows(results, name):
    def figure(profiler, key):
        return Figure(results, name, profiler, key, "%")

    title, lost = pinned.SHAPES[name].title, figure(pinned.DEFAULT, "whole_percent")
    if name in PINNED_FACTORS:
        for what, key in (("the target", "lost_percent"), ("the whole command", "whole_percent")):
            yield within(f"{title}: lost by {what}, against `perf record -z`",
                         figure(pinned.DEFAULT, key), figure(p.PERF_ZSTD, key), PINNED_FACTORS[name])
    if name in ("pinned-compiler", "pinned-python"):
        for what, profiler in (("with", pinned.DEFAULT), ("without", pinned.FIRST_RUN)):
            yield at_most(f"{title}: the launcher, {what} kept rules",
                          figure(profiler, "launcher_percent"), 1, "%")
    if name in PINNED_FACTORS and lost.value is not None:
        yield at_most(f"{title}: lost to a PAPI event", figure(pinned.PAPI_EVENT, "whole_percent"),
                      round(lost.value + 10, 1), "%")
    for profiler in (pinned.DEFAULT, *pinned.SOURCES):
        reported, whole = figure(profiler, "reported_percent"), figure(profiler, "whole_percent")
        if whole.value is not None:
            yield [f"{title}: reported, {profiler.name}", reported.text, whole.text, "",
                   "within a third, or a point",
                   verdict(abs(reported.value - whole.value) <= max(whole.value / 3, 1))]
    yield at_most(f"{title}: lost under {pinned.BUDGET.name}",
                  figure(pinned.BUDGET, "whole_percent"), 2, "%")


def limit_rows(results):
    for what, section, key, limit, unit in (
            ("`prof-sample true`", "start", "true_ms", 30, "ms"),
            ("Added to each further process", "start", "added_ms", 1, "ms"),
            ("Memory added to a small target", "memory", "added_mb", 4, "MB"),
            ("Memory added per thread", "memory", "added_thread_kb", 128, "kB")):
        if section in results:
            yield at_most(what, Figure(results, section, p.OURS, key, unit), limit, unit)


def recording_rows(results):
    for view in ("fold", "report"):
        large, small = (Figure(results, "recordings", f"{view}: {size}", "wall_s", "s")
                        for size in (LARGE, SMALL))
        yield at_most(f"`{view}` on 10 M samples", large, 1, "s")
        yield within(f"`{view}` on 10 M samples, against 1 M", large, small, 11)


def show(results):
    """Prints the targets of the sections that were run."""
    rows = list(sample_rows(results)) if "sample" in results else []
    for name, workload in WORKLOADS.items():
        if workload.has_targets and name in results:
            rows += workload_rows(results, name)
    for name in pinned.SHAPES:
        if results.get(name):
            rows += pinned_rows(results, name)
    rows += limit_rows(results)
    if "recordings" in results:
        rows += recording_rows(results)
    if rows:
        print("## Targets\n")
        markdown.grid(["What", "prof-sample", "Against", "Ratio", "Target", "Result"], rows)
