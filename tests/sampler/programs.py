#!/usr/bin/env -S python3 -B
"""Each awkward program of targets/ must behave as it does unprofiled, and get a right profile."""

import ctypes.util
import signal

from harness import WORK_MS, Skip, main

SOME = None


def row(command, stacks=None, status=0, preload=None, **allowances):
    """`stacks` maps patterns to the calls of work() that they hold: by default, one of its own.

    SOME is for the outer frames of a stack that can be whole only once the launcher has seen it.
    """
    words = command.split()

    def check(setting):
        env = {"LD_PRELOAD": ctypes.util.find_library(preload)} if preload else {}
        if None in env.values():
            raise Skip(f"lib{preload} is not installed")
        profile = setting.record_unchanged([setting.target, *words], status=status, env=env)
        for pattern, calls in check.stacks.items():
            if calls is SOME:
                assert profile.ms(pattern) > 0, f"no {pattern} in {profile.stacks}"
            else:
                profile.expect(pattern, calls * WORK_MS)
        profile.expect_whole(**allowances)

    check.words, check.stacks, check.status = words, stacks or {f";main;{words[0]};work": 1}, status
    check.preload, check.allowances = preload, allowances
    return "-".join(words + [preload] * bool(preload)), check


# The kernel's work to end a process comes after anything that runs inside it.
MOSTLY_EXITS = 0.6
# The launcher takes over a moment later, if perf events are in use, and with smaller buffers.
SANDBOXED = {"unprofiled": 0.6, "unarmed": True, "lost": True}

ROWS = dict([
    row("plain"),

    row("in_dlopen", {";load_and_unload;work": 2}),
    row("holds_loader_lock", {"dl_iterate_phdr;work_under_lock;work": 1, ";just_work;work": 1}),
    *(row(f"reuses_address {how}", {f";main;reuses_address;.*enter;in_{name};work": 1
                                    for name in ("first", "second")}) for how in ("", "silently")),
    row("in_namespace", {";work": 2, ";main;in_namespace;.*enter;in_first;work": SOME}),
    row("in_throw_and_backtrace", {";unwind_often": 2}),
    *(row("in_malloc", {";allocate_often": 2}, preload=allocator)
      for allocator in (None, "jemalloc", "tcmalloc_minimal")),
    row("prints_environment"),
    row("prints_environment", preload="jemalloc"),

    row("on_fibres", {";fibre_body;work": 3}),
    row("on_guarded_fibre", {";long_reach$": 1}),
    row("on_smallest_stacks", {";fill_stack;work": 1, ";start_children;work": 1, ";plain;work": 1}),
    row("on_altstacks", {";work_on_altstack;work": 2, ";main;on_altstacks;.*;work": SOME}),
    row("reuses_altstack", {";main;reuses_altstack;work": 2}),
    row("survives_overflow", {";overflow_often;work": 1}),
    # A ring holds few such stacks, or copies of them, while the launcher waits for a processor.
    row("deep", {r";work|\[lost|\[broken": 2, ";main;deep;(descend;){1001}work": SOME,
                 r"too deep\];(descend;){4000,}work": SOME}, lost=True),
    row("in_assembly", {";main;in_assembly;.*no_cfi$": 1, ";wrong_cfi$": 1, ";wild_registers$": 1}),
    row("in_generated_code", {";main;in_generated_code;": 1}),
    row("in_generated_code among-unloads", {";main;in_generated_code;": 1}, unprofiled=MOSTLY_EXITS),

    row("reads_errno", {";watch_errno": 2}),
    row("expects_lowest_descriptor", unprofiled=MOSTLY_EXITS),
    row("takes_all_descriptors", {";takes_all_descriptors;work": 2, ";just_work;work": 1}),
    row("fears_interruption"),
    row("fears_short_transfers"),
    row("fears_short_transfers timeouts"),
    row("awaits_whole_answers terminal"),
    row("awaits_whole_answers socket"),
    row("expects_short_transfers"),
    row("writes_a_bad_vector"),
    row("polls_with_timeouts"),
    row("is_stopped_in_waits"),
    row("sleeps_past_the_library"),
    row("reads_signalfd", {";reads_signalfd;work": 2}),
    row("wakes_an_old_wait"),

    row("confines_itself", **SANDBOXED),
    row("confines_itself by-seccomp", **SANDBOXED),
    row("confines_all_threads", **SANDBOXED),
    row("confines_vfork_child", {";just_work;work": 1}, unarmed=True),
    row("confines_itself_loosely", {";work": 2}),
    *(row(f"forbids {call}", **SANDBOXED) for call in (
        "shared-mmap", "thread-name", "untraced-clone", "unshare", "sigqueue", "ioctl", "read")),
    row("locks_memory", {";just_work;work": 1}, unprofiled=MOSTLY_EXITS),
    row("locks_memory all", {";just_work;work": 1}, unprofiled=MOSTLY_EXITS),
    row("locks_too_much", unprofiled=MOSTLY_EXITS),
    row("forbids_time_stamps", {";work": 2}),
    row("checks_alignment", {";main;checks_alignment": 1}),

    row("blocks_all", {";work_while_blocked;work": 2, ";inherits_signals;work": 1}),
    row("ignores_all", {";ignores_all;work": 1, ";inherits_signals;work": 1}),
    row("blocks_by_other_means", {";blocks_by_other_means;work": 3}),
    row("blocks_one_by_one"),
    row("waits_on_all", {";waits_on_all;work": 2}),
    row("resets_all"),
    row("handles_all"),
    row("lives_in_handlers", {";work_in_handler;burn": 3, ";main;lives_in_handlers;.*;burn": SOME}),
    row("signals_a_busy_thread"),
    row("merges_two_signals", {";take_one_of_two;work": SOME}),
    row("expects_interruption"),
    row("profiles_itself"),
    row("hits_breakpoints", status=-signal.SIGTRAP),
    row("dies_by_trap", status=-signal.SIGTRAP),

    row("forks", {";forks;in_child;work": 2, ";forks;work": 1}),
    row("forks_past_the_library", {r"\[unprofiled\]": 1, "library;work": 1}, unprofiled=0.6),
    row("forks_large_heap", unprofiled=MOSTLY_EXITS),
    row("forks_among_threads", unprofiled=MOSTLY_EXITS),
    row("execs_with_sample_pending 123456"),
    row("execs_from_thread", {";execs_from_thread;work": 1, ";exec_from_thread;work": 1,
                              ";plain;work": 1}),
    row("spawns", {";plain;work": 5, ";spawns;work": 1}),
    row("daemonises"),
    row("drops_privilege", {r";drops_privilege;burn|\[thread tail\]": 5}),
    row("dies _exit", status=7),
    row("dies abort", status=-signal.SIGABRT),
    row("dies crash", status=-signal.SIGSEGV),
    row("dies kill", status=-signal.SIGKILL),

    row("cancels_threads"),
    row("ends_threads_oddly", {";destructor;work": 1, ";outlive_main;work": 1}),
])

if __name__ == "__main__":
    main(ROWS, with_sigtrap=True)
