"""Checks of hardware counters. An instruction takes one cycle, so the true counts are known."""

import json
import re

from guest import Check
from harness import Skip, expect_equal, expect_near

CHECKS = []


def check(*lines, **where):
    """Makes the function the judge of these lines of the guest's shell."""
    return lambda judge: CHECKS.append(Check(judge.__name__, "\n".join(lines), judge, **where))


def expect_between(what, actual, low, high):
    assert low <= actual <= high, f"{what}: got {actual:.6g}, expected {low} to {high}"


class Recording:
    """What the guest's `record` left, for a command that must succeed."""

    def __init__(self, results):
        self.output = results.output("record")
        self.screen = results.text("record.stderr")
        self.summary = json.loads(results.text("record.json"))
        self.event = self.summary["events"][0]
        lines = (line.rsplit(" ", 1) for line in results.text("record.folded").splitlines())
        self.stacks = [(stack, int(count)) for stack, count in lines]

    def count(self, pattern=""):
        return sum(count for stack, count in self.stacks if re.search(pattern, stack))

    def percent(self, pattern, of=""):
        assert self.count(of) > 0, f"no {of or 'stack'} in {self.stacks}"
        return 100 * self.count(pattern) / self.count(of)

    def millions(self, pattern):
        return self.count(pattern) * self.event["threshold"] / 1e6

    def expect(self, **fields):
        for field, value in fields.items():
            expect_equal(field, self.summary[field], value)

    def expect_split(self, callers="worker"):
        """3:1, with every sample of both leaves under `callers`."""
        leaves = ";(three|one)$"
        expect_between("share of three()", self.percent(";three$", leaves), 74, 76)
        expect_equal("share of whole stacks",
                     self.percent(rf"^split[^;]*;[^[].*;{callers};work{leaves}", leaves), 100)
        self.expect(stacks_cut_short=0)


def millions_after_start_up(event):
    return (event["total"] - event["remainders"]["start_up"] - event["remainders"]["profiler"]) / 1e6


# Sampling and stacks


@check("record split 4 400")
def default_event(results):
    run = Recording(results)
    run.expect(event="PAPI_TOT_CYC", source="papi", thread_count=5)
    expect_equal("threads that fell back", run.event["threads_fell_back"], 0)
    expect_equal("throttling", run.event["throttle_percent"], 0)
    expect_between("millions of cycles, of 1600",
                   (run.event["total"] - run.event["not_sampled"]) / 1e6, 1584, 1616)
    run.expect_split()


@check("record -e cycles -F 5k split 4 100")
def through_perf(results):
    run = Recording(results)
    run.expect(event="cycles", source="perf")
    run.expect_split()


@check("record -F 5k split 1 100 signal")
def in_signal_handler(results):
    Recording(results).expect_split(r"worker;.*raise;.*;\[vdso\][^;]*")


@check("record -F 5k split-signed 1 100", newer_cpu=True)
def signed_return_addresses(results):
    Recording(results).expect_split()


@check("record -F 5k split-sve 1 100", newer_cpu=True)
def scalable_frames(results):
    Recording(results).expect_split()


@check("record openmp nested", once=True)
def openmp_workers(results):
    recording = Recording(results)
    expect_equal("share of work under a phase", recording.percent(";main;(heavy|light);nested;.*;work", ";work"), 100)
    expect_near("share of heavy()", recording.percent(";heavy;.*;work", ";work"), 75, 2)


def derived_rules(compiler):
    """As tests/unwind/differential.sh does on the host."""
    def judge(results):
        if results.outcome("walk")[0] == 2:
            raise Skip(f"{compiler} is not installed")
        count, right, unmarked = map(float, results.output("walk").split())
        expect_between("stacks", count, 1000, 20000)
        expect_between("right", right, 99, 100)
        expect_between("wrong, yet unmarked", unmarked, 0, 0.099)
    return Check(f"derived_rules_{compiler}", f"run walk walk_twice /bin/workload-{compiler}.so 0.5",
                 judge, once=True)


CHECKS += [derived_rules("gcc"), derived_rules("clang")]


@check("record -F 5k split-static 2 100")
def from_outside(results):
    run = Recording(results)
    run.expect(source="outside")
    run.expect_split()


@check("record -e wall sleep 1")
def wall_time(results):
    run = Recording(results)
    expect_between("share of sleep(1) that waits", run.percent("waiting"), 95, 100)
    run.expect(stacks_cut_short=0)


@check("record -F 100k /usr/lib/prof-sample/prof-sample-workload scenario deep")
def slow_handler(results):
    """Walking 4,000 frames takes over half a millisecond, in which the counter overflows again."""
    Recording(results).expect(complete=True, exit_status=0)


@check("record sampler-target short_threads")
def brief_threads(results):
    """2,000 threads that end before their first sample, and mostly start unarmed."""
    run = Recording(results)
    for routine, ms in zip(("shorter_thread", "longer_thread"), map(float, run.output.split())):
        # A thread cannot report what it takes to start and to end.
        expect_near(f"millions of cycles in {routine}", run.millions(f";{routine}"), 1.05 * ms, 0.08 * ms)


@check("record --max-overhead 5 split 1 3000")
def overhead_budget(results):
    run = Recording(results)
    expect_between("overhead, in percent", run.summary["overhead_percent"], 2, 5)
    run.expect_split()


# The kernel's share


@check("record phases mostly_kernel")
def kernel_time(results):
    """100 ms in user mode, then 300 ms inside read()."""
    run = Recording(results)
    run.expect(event="PAPI_TOT_CYC")
    program = r"^(?!.*\[(start-up|profiler)\])"
    expect_near("user mode's share", run.percent(";compute", program), 25, 3)
    expect_near("the kernel's share", run.percent(r";read_zeros|\[kernel time\]", program), 75, 3)
    expect_equal("output", run.output, "0 short reads\n")

    cpu_ms = 1000 * run.summary["cpu_seconds"]
    expect_between("CPU time, in ms", cpu_ms, 400, 460)
    expect_near("millions of cycles", run.event["total"] / 1e6, cpu_ms, 0.03 * cpu_ms)
    total = re.search(r"^total .*?([\d.]+) (m?s)\b", run.screen, re.MULTILINE)
    assert total, f"the total is not given in seconds: {run.screen}"
    expect_near("the total, in ms", float(total[1]) * {"s": 1000, "ms": 1}[total[2]], cpu_ms,
                0.03 * cpu_ms)


@check("record -e cpu-time phases mostly_kernel")
def no_short_read(results):
    run = Recording(results)
    expect_equal("output", run.output, "0 short reads\n")
    expect_near("user mode's share", run.percent(";compute"), 25, 3)


@check("record -e PAPI_TOT_INS@500k phases sleeps_often")
def no_interrupted_sleep(results):
    """A counter's interrupt comes late, perhaps when the program has entered a system call."""
    run = Recording(results)
    expect_equal("output", run.output, "0 interrupted\n")
    assert run.count(";sleeps_often") > 0, f"the program was never sampled: {run.stacks}"


KERNEL_FAULTS = "record -e page-faults:k@10 phases faults"


@check(KERNEL_FAULTS, users=("root",))
def kernel_faults(results):
    """10,000 faults in user mode, and 30,000 in the kernel."""
    run = Recording(results)
    expect_near("faults inside read()", 1e6 * run.millions(";fault_inside_read"), 30000, 300)
    expect_near("faults in user mode", 1e6 * run.millions(";fault_by_storing"), 0, 100)


@check(KERNEL_FAULTS, users=("user",))
def kernel_faults_refused(results):
    status, _, errors = results.outcome("record")
    expect_equal("exit status", status, 125)
    assert "perf_event_paranoid" in errors, f"the cause is not named: {errors}"


# Sharing the PMU


@check("record -e cycles phases holds_counters")
def multiplexed(results):
    run = Recording(results)
    expect_near("millions of cycles", run.millions(r";holds_counters|\[not counted\]"), 400, 12)
    expect_near("the total", millions_after_start_up(run.event), 400, 20)
    expect_between("share of the time counted", run.event["counted_percent"], 40, 60)


@check("mkfifo -m 666 fifo",
       "capture evictor 0 phases evicts fifo &",
       "record phases is_evicted fifo",
       "wait")
def evicted(results):
    """Two halves of 200 ms. Root takes the whole PMU for 20 ms of the first."""
    run = Recording(results)
    results.output("evictor")
    expect_near("millions of cycles in second()", run.millions(";second"), 200, 6)
    expect_near("those in first(), or named as missed",
                run.millions(r";first|\[not counted\]"), 200, 6)
    expect_between("those named as missed", run.millions(r"\[not counted\]"), 0, 26)


@check("run stat prof-sample stat -o ten.json --json --user"
       " -e PAPI_TOT_CYC,PAPI_TOT_INS,cycles,instructions"
       " -e INST_RETIRED,perf::CYCLES,perf::CPU-CYCLES,perf::INSTRUCTIONS,PERF_COUNT_HW_CPU_CYCLES"
       " -e PERF_COUNT_HW_INSTRUCTIONS sh -c 'split 2 400; split 1 400'")
def stat_of_ten_events(results):
    """The kernel scales by time. Starting the programs takes time but few user cycles, and falls in
    some events' turns only: that moves a count by up to 12 million, so the run must dwarf it."""
    results.output("stat")
    stat = json.loads(results.text("ten.json"))
    expect_equal("events", len(stat["events"]), 10)
    for event in stat["events"]:
        assert event["counted_percent"] < 90, f"not multiplexed: {event}"
        expect_near(f"millions of {event['name']}", event["value"] / 1e6, 1200, 24)
    expect_between("instructions per cycle", stat["ratios"][0]["value"], 0.98, 1.02)


@check("run bench prof-sample bench multiplex --quick --json", once=True)
def bench_multiplex(results):
    """By far the slowest check. The one above tries each kernel's multiplexing."""
    bench = results.json("bench")
    expect_equal("results", [row["result"] for row in bench["rows"]], ["pass"] * 18)
    expect_equal("passed", bench["passed"], True)
    expect_between("worst error through PAPI, in percent",
                   max(abs(row["error_percent"]) for row in bench["rows"]), 0, 2)


# Throttling


@check("throttle", "record -e PAPI_TOT_CYC@100k split 4 100")
def throttled(results):
    run = Recording(results)
    assert run.event["kernel_throttle_records"] > 50, f"hardly throttled: {run.event}"
    truth = 100 - run.event["interrupts"] / 40  # 400 million cycles call for 4,000.
    expect_between("true throttling, in percent", truth, 50, 90)
    expect_near("reported throttling", run.summary["throttle_percent"], truth, 10)


@check("throttle", "record -e PAPI_TOT_CYC@100k -e PAPI_TOT_INS@10M split 1 400")
def throttled_pair(results):
    """Only the first overflows too often, but the kernel may stop their whole group."""
    run = Recording(results)
    events = run.summary["events"]
    expect_equal("events", [(event["name"], event["source"]) for event in events],
                 [("PAPI_TOT_CYC", "papi"), ("PAPI_TOT_INS", "papi")])
    assert run.event["kernel_throttle_records"] > 50, f"hardly throttled: {run.event}"
    for event in events:
        expect_near(f"millions of {event['name']}", millions_after_start_up(event), 400, 20)


@check("throttle", "run bench prof-sample bench throttle --json --time 1ms -e PAPI_TOT_CYC@100k")
def bench_throttle(results):
    row = results.json("bench")["rows"][0]
    assert row["kernel_throttle_records"] > 0, f"not throttled: {row}"
    # Its shortest slices see less, since the kernel lifts the throttle whenever a thread wakes.
    expect_between("throttling, in percent", row["throttle_percent"], 60, 85)


# What the machine can count


@check("run doctor prof-sample doctor --json")
def doctor(results):
    report = results.json("doctor")
    expect_equal("can sample", report["can_sample"], True)
    forbidden = [] if results.user == "root" else ["kernel events"]  # By perf_event_paranoid.
    forbidden += ["kernel time"] if results.kernel == "5.10" else []
    expect_equal("what does not work", [row for row in report["checks"]
                                        if not row["works"] and row["name"] not in forbidden], [])


@check("run events prof-sample events --json PAPI_TOT_CYC PAPI_L1_DCM PAPI_L3_TCM")
def event_list(results):
    events = {event["name"]: event for event in results.json("events")["events"]}
    expect_equal("sources of PAPI_TOT_CYC", events["PAPI_TOT_CYC"]["sources"], ["papi", "perf"])
    expect_equal("PAPI_L1_DCM is derived", events["PAPI_L1_DCM"]["derived"], True)
    expect_equal("PAPI_L1_DCM", events["PAPI_L1_DCM"]["status"], "silent")
    expect_equal("PAPI_L3_TCM", events["PAPI_L3_TCM"]["status"], "unavailable")


@check("run stat prof-sample stat -o missing.json --json -e PAPI_L1_DCM,PAPI_L3_TCM,branches"
       " split 1 10")
def stat_of_missing_events(results):
    events = json.loads(results.text("missing.json"))["events"]
    expect_equal("values", [event["value"] for event in events], [None] * 3)
    assert all(event["reason"] is not None for event in events), f"no reason given: {events}"
