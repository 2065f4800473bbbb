"""Writes a recording from a JSON description: write_recording.py OUTPUT <DESCRIPTION.

It follows prof-sample(5) and shares no code with the product, so the tests that use it hold the
reader to that page. It stores zstd's raw blocks, which need no library.

A sample is [thread, event, milliseconds, weight, "outer/inner", "main>f|g"]. In a stack, > calls,
| inlines, a frame is NAME[~FULL NAME][@FILE:LINE], !N is a marker, and lib^NAME is in /lib.so.
"""
import json
import re
import struct
import sys


def number(value):
    value %= 1 << 64
    out = b""
    while value >= 0x80:
        out += bytes([value & 0x7F | 0x80])
        value >>= 7
    return out + bytes([value])


def row(*values):
    return b"".join(
        value.encode("utf-8", "surrogateescape") + b"\0" if isinstance(value, str) else number(value)
        for value in values)


def signed(difference):
    return number(2 * difference if difference >= 0 else -2 * difference - 1)


def chunk(kind, *columns):
    payload = b"".join(number(len(column)) + column for column in columns)
    frame = struct.pack("<IBI", 0xFD2FB528, 0xA0, len(payload))
    frame += struct.pack("<I", len(payload) << 3 | 1)[:3] + payload
    header = struct.pack("<III", kind, len(frame), len(payload))
    check = 2166136261
    for byte in header:
        check = (check ^ byte) * 16777619 % (1 << 32)
    return header + struct.pack("<I", check) + frame


def deltas(values):
    return b"".join(signed(value - before) for before, value in zip([0] + values, values))


def rising(ids):
    out, highest = b"", 0
    for one in ids:
        out += number(2 * (one - highest) - 1 if one > highest else 2 * one)
        highest = max(highest, one)
    return out


def intern(table, key):
    return table.setdefault(key, len(table) + 1)


def intern_path(table, keys):
    node = 0
    for key in keys:
        node = intern(table, (node, key))
    return node


def name_chunks(locations):
    functions, files, named, frames = {}, {}, [], []
    for text, location in locations.items():
        if not text.startswith("!"):
            parts = text.removeprefix("lib^").split("|")
            named.append((location, len(parts) - 1))
            for part in parts:
                name, full, file, line = re.fullmatch(
                    r"(.*?)(?:~(.*?))?(?:@(.*):(\d+))?", part, re.S).groups("")
                frames.append((intern(functions, (name, full)), intern(files, file) if file else 0,
                               int(line or 0)))
    return (chunk(12, row(*files), b"".join(row(*names) for names in functions),
                  row(*[0] * len(functions))) +
            chunk(13, row(*(n[0] for n in named)), row(*(n[1] for n in named)),
                  rising(f[0] for f in frames), rising(f[1] for f in frames),
                  b"".join(signed(f[2]) for f in frames)))


def recording(run):
    locations, stacks, regions = {}, {}, {}

    def region(path):
        return intern_path(regions, path.split("/") if path else [])

    times = b"".join(row(t[0], region(t[1]), *t[2:]) for t in run.get("region_times", []))
    samples = run["samples"]
    in_region = [region(s[4]) for s in samples]
    leaves = [intern_path(stacks, [intern(locations, f) for f in s[5].split(">")]) for s in samples]
    weights, last = b"", {}
    for sample in samples:
        weights += signed(sample[3] - last.get(sample[1], 0))
        last[sample[1]] = sample[3]
    events = run.get("events", [["cpu-time", 1, 1000000]])
    threads = run.get("threads", [[100, 100, "app", "app"]])
    totals = run.get("totals", [[]] * (1 + len(events)))
    modules = [0 if t.startswith("!") else 2 if t.startswith("lib^") else 1 for t in locations]
    addresses = [int(t[1:]) if t.startswith("!") else n for t, n in locations.items()]
    origin = repr(list(locations))
    return (
        b"\x89PROF\r\n\x1a" + struct.pack("<I", 1) +
        chunk(1, row(0, 1, run.get("command", "./app"), "host", run.get("start", 0), run.get("job", ""),
                     run.get("rank", 0), run.get("ranks", 0), len(events)) +
              b"".join(row(e[0], "perf", "a reason", e[1], e[2]) for e in events)) +
        chunk(2, b"".join(row(n, *thread) for n, thread in enumerate(threads))) +
        chunk(3, row(0, 0, "", 0, "", 2, 0, "/app", 0, origin, 2, 0, "/lib.so", 0, origin)) +
        chunk(4, row(*modules), deltas(addresses)) +
        chunk(5, row(*(n - 1 - parent for (parent, _), n in stacks.items())),
              rising(location for _, location in stacks)) +
        chunk(6, b"".join(row(parent, "region", name) for parent, name in regions)) +
        chunk(7, deltas([s[0] for s in samples]), row(*(s[1] for s in samples)), row(*in_region),
              rising(leaves), weights, deltas([s[2] * 1000 for s in samples])) +
        chunk(9, times) +
        chunk(10, row(*run.get("metadata", []))) +
        chunk(11, b"".join(row(len(figures), *figures) for figures in totals)) +
        name_chunks(locations) + chunk(14))


with open(sys.argv[1], "wb") as output:
    output.write(recording(json.load(sys.stdin)))
