"""names.py LOOKUP COUNT MODULE...: times naming against other symbolizers.

Each tool gives functions, inlined frames and lines for the same COUNT addresses, drawn over the
module's functions. LOOKUP is tests/symbols/lookup in the build tree. A MODULE needs its symbol
table, and may be a debug file.
"""
import pathlib
import shutil
import statistics
import subprocess
import sys
import time

sys.dont_write_bytecode = True
sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "tests" / "symbols"))
from agree import draw_addresses

ROUNDS = 5
LIMIT_SECONDS = 30


def seconds(command, text):
    start = time.perf_counter()
    # Python's own time limit polls, which would blur short runs. No tool may fetch debug files.
    subprocess.run(["env", "-u", "DEBUGINFOD_URLS", "timeout", str(LIMIT_SECONDS), *command],
                   input=text, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def compare(lookup, count, module):
    text = "".join(address + "\n" for address in draw_addresses(module, count)).encode()
    commands = {
        "prof-sample": [lookup, module],
        "llvm-symbolizer": [shutil.which("llvm-symbolizer"), "--obj", module],
        "eu-addr2line": [shutil.which("eu-addr2line"), "-fiC", "-e", module],
        "addr2line": [shutil.which("addr2line"), "-fiC", "-e", module],
    }
    times = {name: [] for name, command in commands.items() if command[0]}
    failures = {}
    for _ in range(ROUNDS):
        for name in times.keys() - failures.keys():
            try:
                times[name].append(seconds(commands[name], text))
            except subprocess.CalledProcessError as error:
                failures[name] = f"over {LIMIT_SECONDS} s" if error.returncode == 124 else "fails"
    print(f"{module}, {count} addresses: median (least to most), and ratio to prof-sample")
    for name, runs in times.items():
        if name in failures:
            print(f"  {name:16} {failures[name]}")
            continue
        median = statistics.median(runs)
        print(f"  {name:16} {median:7.3f} s ({min(runs):.3f} to {max(runs):.3f})"
              f" {median / statistics.median(times['prof-sample']):6.1f}x")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    for path in sys.argv[3:]:
        compare(sys.argv[1], int(sys.argv[2]), path)
