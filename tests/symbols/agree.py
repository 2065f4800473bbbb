"""agree.py LOOKUP MODULE COUNT|ADDRESS_FILE: compares our frames with llvm-symbolizer's.

With a COUNT, the addresses are drawn evenly, from a fixed seed, over the bytes of the module's
functions. Prints those that differ and exits 1 if there are any.
"""
import json
import os
import random
import re
import subprocess
import sys


def run(command, text=""):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True,
                          errors="replace").stdout.splitlines()


def draw_addresses(module, count):
    rows = (line.split() for line in run(["nm", "-S", "--defined-only", module]))
    functions = [(int(row[0], 16), int(row[1], 16)) for row in rows
                 if len(row) == 4 and row[2] in "tTwW"]
    generator = random.Random(1)
    drawn = generator.choices(functions, [size for _, size in functions], k=count)
    return sorted(hex(start + generator.randrange(size)) for start, size in drawn)


def same_function(ours, theirs):
    """Theirs is the bare name from DWARF; ours has its scopes, and its own spelling of types."""
    if theirs.startswith("operator") or theirs.startswith("{"):
        return "operator" in ours or "{" in ours
    return re.split(r"[<\[]", theirs)[0] in ours


def difference(ours, theirs):
    if not theirs[-1]["FileName"]:
        return "a line where they have none" if ours[-1][2] != "0" else None
    if len(ours) != len(theirs):
        return "depth"
    for depth, ((name, path, line, _), frame) in enumerate(zip(ours, theirs)):
        if int(line) != frame["Line"]:
            return "line"
        if frame["Line"] and not os.path.normpath(frame["FileName"]).endswith(path or "?"):
            return "file"
        # The real function may go by any of its aliases.
        if depth and name != ours[0][0] and not same_function(name, frame["FunctionName"]):
            return "name"
    return None


def main(lookup, module, source):
    addresses = draw_addresses(module, int(source)) if source.isdigit() else open(source).read().split()
    text = "".join(address + "\n" for address in addresses)
    ours = [[frame.rsplit("|", 3) for frame in line.split("\t")]
            for line in run([lookup, module], text)]
    theirs = [json.loads(line)["Symbol"][::-1] for line in run(
        ["llvm-symbolizer", "--output-style=JSON", "--functions=short", "--obj", module], text)]
    assert len(ours) == len(theirs) == len(addresses)
    differing = 0
    for address, our_frames, their_frames in zip(addresses, ours, theirs):
        what = difference(our_frames, their_frames)
        if what:
            differing += 1
            print(address, what, our_frames, [(frame["FunctionName"], frame["FileName"],
                                               frame["Line"]) for frame in their_frames], sep="\n  ")
    inlined = sum(len(frames) > 1 for frames in ours)
    print(f"{len(addresses) - differing} of {len(addresses)} agree; {inlined} have inlined frames")
    return differing > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
