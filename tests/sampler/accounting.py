#!/usr/bin/env -S python3 -B
"""Weights are true however the time is spent, and whatever the threshold."""

import dataclasses
import os
import resource

from harness import WORK_MS, Skip, expect_equal, expect_near, limit, main, once, tick_ms

DEFAULT_RATE = ("-F", "1000")


def one_long_call(setting):
    output, profile = setting.record([setting.target, "in_one_long_call"], *DEFAULT_RATE)
    place = ";long_call;" if profile.event["includes_kernel"] else r"\[kernel time\]"
    expect_near(place, profile.ms(place), float(output), 0.03 * float(output) + 10)
    profile.expect(";in_one_long_call;work", 2 * WORK_MS)
    profile.expect_whole()


def short_threads(setting):
    output, profile = setting.record([setting.target, "short_threads"], *DEFAULT_RATE)
    *spent_ms, resident_kib = map(float, output.split())
    assert resident_kib < 40000, f"ended threads leave memory behind: {resident_kib} KiB"
    for routine, ms in zip(("shorter_thread", "longer_thread"), spent_ms):
        # A thread cannot report what it takes to start and to end.
        expect_near(routine, profile.ms(f";{routine}"), 1.05 * ms, 0.08 * ms + 5)
    expect_equal("threads", profile.summary["thread_count"], 2001)
    profile.expect_whole(unprofiled=0.6)


def outlives_its_kind(setting):
    """After brief threads one starts unarmed, yet is sampled; and the next is armed at once."""
    output, profile = setting.record([setting.target, "outlives_its_kind"], "-F", "200")
    expect_equal("events at the start and the end of each", output.split(), {
        "perf": list("0111"), "papi": list("1111"), "timer": list("0000")}[setting.source])
    profile.expect(";brief_or_long;burn", 8 * WORK_MS)
    profile.expect_whole()


def seldom_outlives_its_kind(setting):
    """Every 71st thread works for 3 ms, 40 times over. All but the last period of each has a stack."""
    need_fine_timer(setting)
    _, profile = setting.record([setting.target, "seldom_outlives_its_kind"], "-F", "2000")
    expect_near("work with a stack", profile.ms(";seldom_long;burn"), 40 * 2.75, 25)


@once
def papi_in_children(setting):
    """PAPI is loaded into the program that was named, and into its children only on request."""
    look = "grep -c libpapi /proc/$$/maps; grep -c libpapi /proc/self/maps; "
    command = ["sh", "-c", f"{look} {setting.target} plain; true"]
    if setting.source == "timer":
        raise Skip("perf events are not allowed here")
    for source, loaded in (("auto", [True, False]), ("papi", [True, True])):
        output, profile = dataclasses.replace(setting, source=source).record(
            command, "-e", "perf::TASK-CLOCK", "-F", "4000")
        expect_equal(f"PAPI under {source}", [count != "0" for count in output.split()], loaded)
        profile.expect(";plain;work", WORK_MS)
        expect_equal("threads that fell back", profile.event["threads_fell_back"], 0)


def own_time(setting):
    """The sampler's code is shown as [profiler], and counted as overhead."""
    _, profile = setting.record([setting.target, "asks_for_action"])
    assert profile.ms(r";asks_for_action;\[profiler\]$") > 0.2 * WORK_MS, profile.stacks
    assert profile.ms(r"^[^;]*;\[profiler\]$") > 0 or setting.source != "papi", profile.stacks
    expect_equal("our modules", [name for name in profile.modules() if "prof-sample" in name], [])
    parts = profile.summary["overhead_seconds"]
    assert 1000 * parts["set_up"] >= profile.remainders["profiler"] - 0.001, (parts, profile.remainders)


def live_threads(setting, count=300):
    _, profile = setting.record([setting.target, "live_threads", str(count)],
                                prepare=limit(resource.RLIMIT_NOFILE, 256))
    expect_equal("threads", profile.summary["thread_count"], count + 1)
    assert profile.ms(";live_thread") >= 0.3 * count, profile.stacks
    # Each thread under PAPI locks three pages, which a user without privilege may not have.
    is_limited = setting.source == "papi" and (setting.user or os.geteuid() != 0) and (
        3 * count * resource.getpagesize() > resource.getrlimit(resource.RLIMIT_MEMLOCK)[0])
    profile.expect_whole(unprofiled=0.6, unarmed=is_limited)
    if profile.event["threads_unarmed"]:
        raise Skip(f"ulimit -l left {profile.event['threads_unarmed']} threads without a counter")


def short_processes(setting, count=40):
    _, profile = setting.record([setting.target, "many_processes", str(count)], patience_s=900)
    expect_equal("processes", profile.summary["process_count"], count + 1)
    profile.expect_whole(unprofiled=0.35)
    return f"{profile.remainders['unprofiled'] / profile.cpu_ms:.1%} unprofiled"


def need_fine_timer(setting):
    if setting.source == "timer" and os.uname().machine != "x86_64":
        raise Skip("on this processor a timer fires at the kernel's tick")


def in_step_with_tick(setting):
    need_fine_timer(setting)
    for words in (["in_step_with_tick"], ["in_step_with_tick", "waiting"]):
        output, profile = setting.record([setting.target, *words], *DEFAULT_RATE)
        expect_near(f"share in {words}", 100 * profile.ms(";late_phase") / profile.ms("_phase"),
                    float(output), 5)


def mostly_in_kernel(setting):
    _, profile = setting.record([setting.target, "mostly_in_kernel"], *DEFAULT_RATE)
    place = r";read_zeros;.*read$|\[kernel time\]"
    expect_near("kernel", 100 * profile.ms(place) / profile.cpu_ms, 75, 5)
    if profile.event["includes_kernel"]:
        assert profile.remainders["kernel"] < 0.1 * profile.cpu_ms, profile.remainders


def in_step_with_period(setting):
    need_fine_timer(setting)
    _, profile = setting.record([setting.target, "in_step", "1"], *DEFAULT_RATE)
    # The phases also read their clock in the kernel, which is sampled at the tick.
    expect_near("share", 100 * profile.ms(";short_phase;spin") / profile.ms("_phase;spin"), 25, 5)


@once
def frequent_switches(setting):
    """Left to choose, a thread gives up a perf clock that makes its context switches dear."""
    command = [setting.target, "switches_often"]
    named, chosen = (
        dataclasses.replace(setting, source=source).record(command, "-e", "cpu-time")[1]
        for source in (setting.source, "auto"))
    expect_equal("threads moved from a named source", named.event["threads_fell_back"], 0)
    chosen.expect(";switches_often;work", WORK_MS)
    chosen.expect_whole()
    if named.summary["overhead_percent"] < 40:
        raise Skip("context switches cost little more with an event here")
    expect_equal("threads moved", chosen.event["threads_fell_back"], 2)
    # After 20 ms each they are on the timer and keep to the tick, where 1,000 Hz were asked for.
    missed = (1 - 1 / tick_ms()) * (1 - (2 * 20 + WORK_MS) / chosen.cpu_ms)
    expect_near("throttling", chosen.summary["throttle_percent"], 100 * missed, 15)
    assert chosen.cpu_ms < 0.8 * named.cpu_ms, (chosen.cpu_ms, named.cpu_ms)

    # Two threads that then compute for 500 ms have their rate back after a few windows of 20 ms.
    _, calmed = dataclasses.replace(setting, source="auto").record([*command, "then-work"], "-e", "cpu-time")
    calmed.expect(";return_the_ball;burn", 1000)
    expect_near("samples after the switches", calmed.event["samples"] - chosen.event["samples"], 900, 100)
    return f"{chosen.cpu_ms:.0f} ms of CPU against {named.cpu_ms:.0f}"


def absurd_thresholds(setting):
    """Only the program's own progress ends these runs, so a stall would show as CPU time."""
    command = [setting.target, "deep_and_finite"]
    usual_ms = setting.record(command, *DEFAULT_RATE)[1].cpu_ms
    for options in (("-e", "cpu-time@1"), ("-e", "cpu-time@3us")):
        profile = setting.record(command, *options)[1]
        assert profile.cpu_ms < 6 * usual_ms + 100, (options, profile.cpu_ms, usual_ms)
        assert profile.summary["throttle_percent"] > 50, profile.summary["throttle_percent"]
        expect_near("total", 1000 * profile.event["total"], profile.cpu_ms, 0.03 * profile.cpu_ms)


def every_page_fault(setting):
    if setting.source == "timer":
        raise Skip("a timer counts nothing")
    _, profile = setting.record([setting.target, "forks_large_heap"], "-e", "page-faults@1")
    pages = (64 << 20) // resource.getpagesize()
    expect_near("faults", profile.event["total"], 1.01 * pages, 0.03 * pages + 300)


if __name__ == "__main__":
    main([one_long_call, short_threads, outlives_its_kind, seldom_outlives_its_kind, papi_in_children,
          own_time, live_threads, short_processes, in_step_with_period, in_step_with_tick,
          mostly_in_kernel, frequent_switches, absurd_thresholds, every_page_fault])
