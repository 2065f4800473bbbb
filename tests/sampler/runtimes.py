#!/usr/bin/env -S python3 -B
"""Real programs, and runtimes with signals and threads of their own, behave as unprofiled."""

import os
import subprocess

from harness import SOURCE, WORK_MS, Skip, main, need

HERE = SOURCE / "tests/sampler/runtimes"


def unchanged(setting, command, pattern, lost=False, unprofiled=0.2, **how):
    need(command[0])
    profile = setting.record_unchanged(command, **how)
    assert profile.ms(pattern) > 0, f"no {pattern} in {profile.stacks[:5]}"
    profile.expect_whole(unprofiled, lost=lost)


def bash(setting):
    unchanged(setting, ["bash", "-c", """
        trap 'echo trapped' TRAP URG; kill -TRAP $$; kill -URG $$; trap
        for ((i = 0; i < 15000; i++)); do ((sum += i)); done; echo $sum
        (sleep 0.01; exit 4) & wait $!; echo $?
        yes | head -1; echo "${PIPESTATUS[@]}"
        env | sort; ls /proc/self/fd; no-such-command"""], "^bash;.*main", status=127)


def git(setting):
    need("git")
    unchanged(setting, ["sh", "-ec", """
        cd "$(mktemp -d -p .)"; git init -q -b main; seq 200000 >numbers; git add numbers
        git -c user.name=Test -c user.email=test@example.org commit -qm Count
        git gc -q; git grep -c 7; git rev-parse HEAD^{tree}"""], "^git;", unprofiled=0.3)


def node(setting):
    unchanged(setting, ["node", "-e", """
        let sum = 0;
        for (let i = 0; i < 3e6; i++) sum += [i, i].length;
        console.log(sum, require('child_process').execSync('echo child').toString());
        require('crypto').pbkdf2('a', 'b', 20000, 8, 'sha1', (_, key) => console.log(key));
        """], "^node;.*node::Start")


def jvm(setting):
    need("java", "javac")
    if not (setting.folder / "Busy.class").exists():
        subprocess.run(["javac", "-d", setting.folder, HERE / "Busy.java"], check=True)
    # It recurses until its stack overflows. A ring holds 31 stacks that deep, or 8 ms of samples,
    # and on a busy machine the launcher can wait longer for a processor.
    unchanged(setting, ["java", "-XX:-UsePerfData", "-Xmx64m", "Busy"], "^java;.*JavaMain", lost=True)


def openmp(setting):
    program = setting.compile("openmp", "-fopenmp", HERE / "parallel.c")
    unchanged(setting, [program], "^openmp;_start;[^[]*;main;[^[]*crunch")


def address_sanitizer(setting):
    program = setting.compile("asan", "-fsanitize=address", HERE / "parallel.c")
    unchanged(setting, [program], ";main;crunch")
    status, _, errors = setting.run(setting.profiler() + [program, "overflow"])
    assert status == 1 and "heap-buffer-overflow" in errors, (status, errors)


def thread_sanitizer(setting):
    program = setting.compile("tsan", "-fsanitize=thread", HERE / "racefree.c")
    if "FATAL" in setting.run([program])[2]:
        raise Skip("ThreadSanitizer does not work on this kernel")
    unchanged(setting, [program], ";crunch", unprofiled=0.5)


def own_papi(setting):
    program = setting.compile("own-papi", HERE / "own_papi.c", "sampler/papi/unknown_cpu.c",
                              "-rdynamic", *os.environ["PAPI_FLAGS"].split())
    if setting.run([program])[0] == 77:
        raise Skip("PAPI cannot count here")
    unchanged(setting, [program], ";main;crunch")


def under_gdb(setting):
    need("gdb")
    status, output, errors = setting.run(setting.profiler() + [
        "gdb", "-q", "-nx", "-batch", "--readnever", "-ex", "break work", "-ex", "run",
        "-ex", "continue", "--args", setting.target, "plain"])
    if "ptrace: Operation not permitted" in errors:
        raise Skip("ptrace is forbidden here")
    assert status == 0 and "exited normally" in output and "signal" not in output, output + errors
    setting.profile().expect(";plain;work", WORK_MS)


def gdb_attaches_later(setting):
    need("gdb")
    launcher = setting.start(setting.profiler() + [setting.target, "obeys"])
    pid = launcher.stdout.readline().split()[1]
    gdb = subprocess.Popen(["gdb", "-q", "-nx", "-batch", "--readnever", "-p", pid,
                            "-ex", "echo attached\\n", "-ex", "continue"],
                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    said = "".join(iter(gdb.stdout.readline, "attached\n"))
    launcher.communicate("1\n")
    said += gdb.communicate()[0]
    if "ptrace: Operation not permitted" in said:
        raise Skip("ptrace is forbidden here")
    assert "exited normally" in said and "signal SIG" not in said, said
    setting.profile().expect(";first", WORK_MS)


def io_uring(setting):
    if not os.path.exists("/usr/include/liburing.h"):
        raise Skip("liburing is not installed")
    program = setting.compile("uring", HERE / "uring.c", "-luring")
    if setting.run([program])[0] == 2:
        raise Skip("io_uring is forbidden here")
    unchanged(setting, [program], ";main;.*io_uring_submit_and_wait")


def go_library_in_python(setting):
    need("go", "/usr/bin/python3")
    library = setting.folder / "libgo.so"
    if not library.exists():
        subprocess.run(["go", "build", "-buildmode=c-shared", "-o", library, HERE / "library.go"],
                       check=True, env={**os.environ, "CC": "cc"})
    # The fault handler gives the thread an alternate stack.
    unchanged(setting, ["/usr/bin/python3", "-X", "faulthandler", "-c",
                        f"import ctypes; assert ctypes.CDLL('{library}').Churn() == 1"], "^python3")


if __name__ == "__main__":
    main([bash, git, node, jvm, openmp, address_sanitizer, thread_sanitizer, own_papi, under_gdb,
          gdb_attaches_later, io_uring, go_library_in_python])
