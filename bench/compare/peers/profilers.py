"""How each profiler records, and how its samples and stacks are read back.

Each works in a folder of its own, and keeps its recording there under names that start with DATA.
"""
import array
import collections
import ctypes.util
import dataclasses
import json
import platform
import re
import shutil

from running import BUILD, BUILT, TooSlow, run

DATA = "recording"
PROF_SAMPLE = BUILD / "prof-sample"
ENTRY = re.compile(r"_start\b|_dl_start|__libc_start_|_*clone3?\b|__GI___clone|start_thread")


@dataclasses.dataclass
class Stacks:
    """What reading a recording's stacks gave and took. A cap makes the time a lower bound."""
    count: int = 0
    whole: int = 0
    seconds: float = 0
    peak_bytes: float = 0
    capped: bool = False

    def read(self, command, folder, cap):
        """Returns the command's output, or nothing once the commands so far have used the cap."""
        if self.capped:
            return ""
        try:
            usage = run(command, folder, cap - self.seconds)
        except TooSlow:
            self.seconds, self.capped = cap, True
            return ""
        self.seconds += usage.wall
        self.peak_bytes = max(self.peak_bytes, usage.peak_bytes)
        return usage.output

    def add(self, frames, count=1, entry=ENTRY):
        """Frames are outermost first. In a stripped program the very first has no name."""
        self.count += count
        self.whole += count * any(entry.match(frame) for frame in frames[:3])


def parse_folded(text):
    for line in text.splitlines():
        stack, _, count = line.rpartition(" ")
        yield stack.split(";"), int(count)


class Profiler:
    """The base class, which by itself runs the target with no profiler."""
    name = "no profiler"
    programs = ()

    def obstacle(self):
        """Why it cannot be run here, or None."""
        missing = [program for program in self.programs if not shutil.which(program)]
        return f"missing: {missing[0]} is not installed" if missing else None

    def prefix(self, folder, hertz):
        """The words that go before the target's command."""
        return []

    def tally(self, folder):
        """The number of "samples", with whatever else it knows without reading stacks."""
        return {}

    def stacks(self, folder, cap):
        """Stacks, or None if it cannot name them."""
        return None


class ProfSample(Profiler):
    def __init__(self, name, *options):
        self.name, self.options = name, options

    def prefix(self, folder, hertz):
        return [PROF_SAMPLE, *self.options, "-F", hertz, "-o", folder / DATA, "--"]

    def tally(self, folder):
        report = json.loads(run([PROF_SAMPLE, "report", "--json", DATA], folder).output)
        event = report["events"][0]
        tally = {"samples": event["samples"]}
        if event["interrupts"] and event["handler_ns"]:
            tally["unwind_us"] = event["handler_ns"] / event["interrupts"] / 1e3
        return tally

    def stacks(self, folder, cap):
        stacks = Stacks()
        for frames, count in parse_folded(stacks.read([PROF_SAMPLE, "fold", DATA], folder, cap)):
            # The first frame is the program. A lone marker after it is time that had no sample.
            if len(frames) > 2 or not frames[-1].startswith("["):
                stacks.add(frames[1:], count)
        return stacks


class Perf(Profiler):
    programs = ("perf",)
    # The first spares perf a wait of a second at exit, and the second a pass over its recording.
    QUICK = ("--no-bpf-event", "--buildid-mmap", "--user-callchains")

    def __init__(self, name, *options):
        self.name, self.options = name, options

    def prefix(self, folder, hertz):
        return ["perf", "record", "-N", "-e", "cpu-clock", "-F", hertz, *self.options,
                "-o", folder / DATA, "--"]

    def tally(self, folder):
        lines = run(["perf", "script", "-i", DATA, "-G", "-F", "tid"], folder).output
        return {"samples": len(lines.split())}

    def stacks(self, folder, cap, inlines=False):
        stacks = Stacks()
        text = stacks.read(["perf", "script", "-i", DATA, "-F", "tid,ip,sym", "--max-stack", 1024,
                            "--inline" if inlines else "--no-inline"], folder, cap)
        for sample in text.split("\n\n"):
            if sample.strip():
                stacks.add(re.findall(r"^\t *[0-9a-f]+ (.*)", sample, re.M)[::-1])
        return stacks


class Gperftools(Profiler):
    programs = ("google-pprof",)
    LIBRARY = ctypes.util.find_library("profiler")

    def __init__(self, name, *settings):
        self.name, self.settings = name, settings

    def obstacle(self):
        return super().obstacle() if self.LIBRARY else "missing: libprofiler is not installed"

    def prefix(self, folder, hertz):
        return ["env", f"LD_PRELOAD={self.LIBRARY}", f"CPUPROFILE={folder / DATA}",
                f"CPUPROFILE_FREQUENCY={hertz}", *self.settings]

    @staticmethod
    def processes(folder):
        """Yields the file, the samples and the program of each process that has samples.

        A file is five words of header, records of (count, depth, addresses) up to one with a count
        of 0, and then the text of /proc/self/maps.
        """
        for path in sorted(folder.glob(DATA + "*")):
            data = path.read_bytes()
            words, at, samples = array.array("Q", data[:len(data) // 8 * 8]), 5, 0
            while at + 1 < len(words) and words[at] != 0:
                samples += words[at]
                at += 2 + words[at + 1]
            program = re.search(rb" (/.*)", data[(at + 3) * 8:])
            if samples and program:
                yield path, samples, program[1].decode()

    def tally(self, folder):
        return {"samples": sum(samples for _, samples, _ in self.processes(folder))}

    def stacks(self, folder, cap):
        stacks = Stacks()
        for path, _, program in self.processes(folder):
            # Left to guess, it takes callers that all samples share for signal frames.
            text = stacks.read(["google-pprof", "--collapsed", "--no-auto-signal-frm", program, path],
                               folder, cap)
            for frames, count in parse_folded(text):
                stacks.add(frames, count)
        return stacks


class Gprofng(Profiler):
    name = "gprofng"
    programs = ("gprofng",)
    DUMP = ("gprofng", "display", "text", "-dprofile", DATA + ".er")
    # It leaves the outermost frames out, and does not name libc's local functions.
    ENTRY = re.compile(ENTRY.pattern + r"|main\b|collector_root|<static>.*<libc\.so")

    def prefix(self, folder, hertz):
        return ["gprofng", "collect", "app", "-p", f"{1000000 // hertz}u", "-a", "off",
                "-O", folder / (DATA + ".er")]

    def tally(self, folder):
        counts = re.findall(r"Clock Profiling Packets: +(\d+)", run(self.DUMP, folder).output)
        return {"samples": sum(map(int, counts))}

    def stacks(self, folder, cap):
        stacks = Stacks()
        for sample in re.split(r"^# *\d+:", stacks.read(self.DUMP, folder, cap), flags=re.M)[1:]:
            stacks.add(re.findall(r"^ +(.*) \+ 0x", sample, re.M), entry=self.ENTRY)
        return stacks


class PlainPapi(Profiler):
    name = "plain `PAPI_overflow`"

    def obstacle(self):
        if re.match(r"6\.1[67]\b", platform.release()):
            return "not run: PAPI's re-arming of a clock event can hang this kernel"
        return None

    def prefix(self, folder, hertz):
        (folder / DATA).mkdir()
        return ["env", f"LD_PRELOAD={BUILT / 'plain_papi.so'}", f"PLAIN_OUTPUT={folder / DATA}",
                f"PLAIN_PERIOD_NS={1000000000 // hertz}"]

    def tally(self, folder):
        sums = collections.Counter()
        for line in (folder / DATA / "tallies").read_text().splitlines():
            sums.update(dict(zip(("samples", "whole", "ns"), map(int, line.split()))))
        samples = sums["samples"]
        if samples == 0:
            return {"samples": 0}
        return {"samples": samples, "whole_percent": 100 * sums["whole"] / samples,
                "unwind_us": sums["ns"] / samples / 1e3}


def recording_bytes(folder):
    paths = [*folder.glob(DATA + "*"), *folder.glob(DATA + "*/**/*")]
    return sum(path.stat().st_size for path in paths if path.is_file())


NONE = Profiler()
OURS = ProfSample("prof-sample", "-e", "cpu-time")
OUR_SOURCES = {source: ProfSample(f"prof-sample, `{source}` source", "-e", event, "--source", source)
               for source, event in (("perf", "cpu-time"), ("papi", "perf::TASK-CLOCK"),
                                     ("timer", "cpu-time"), ("outside", "cpu-time"))}
OURS_UNTUNED = ProfSample("prof-sample")
PERF_FP = Perf("perf, frame pointers", "-g", *Perf.QUICK)
PERF_DWARF = Perf("perf, DWARF", "--call-graph", "dwarf", *Perf.QUICK)
PERF_ZSTD = Perf("perf, DWARF, `-z`", "-z", *PERF_DWARF.options)
PERF_DEEP = Perf("perf, DWARF, `-z`, 32 kB", "-z", "--call-graph", "dwarf,32768", *Perf.QUICK)
PERF_UNTUNED = Perf("perf, without `--no-bpf-event`", "-g")
GPERFTOOLS = Gperftools("gperftools")
GPERFTOOLS_REAL_TIME = Gperftools("gperftools, real-time timer", "CPUPROFILE_REALTIME=1")
GPROFNG = Gprofng()
PLAIN = PlainPapi()
