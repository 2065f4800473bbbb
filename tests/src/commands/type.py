"""type.py CASES SHELL...: types each case and Tab, then Ctrl-T, at which the shell prints <<LINE>>."""
import os
import pty
import re
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    os.execvpe(sys.argv[2], sys.argv[2:], dict(os.environ, TERM="dumb", INPUTRC="/dev/null"))


def line_after(keys):
    os.write(terminal, keys.encode() + b"\x14")
    seen = b""
    while not (found := re.search(rb"<<(.*?)>>", seen)):
        seen += os.read(terminal, 4096)
    return found.group(1).decode()


line_after("")
failures = 0
with open(sys.argv[1], encoding="utf-8") as cases:
    for case in cases:
        typed, expected = case.rstrip("\n").split("\t")
        line = line_after(f"prof-sample {typed}\t").rstrip(" =")
        if line != f"prof-sample {expected}":
            print(f"{sys.argv[2]}: '{typed}' became '{line}', not '{expected}'")
            failures += 1
os.kill(pid, signal.SIGKILL)
sys.exit(failures > 0)
