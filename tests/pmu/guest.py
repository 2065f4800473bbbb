"""Boots a kernel under QEMU, whose emulated PMU has the kernel's real driver behind it."""

import base64
import dataclasses
import json
import shutil
import subprocess
from pathlib import Path
from typing import Callable

USERS = {"root": 0, "user": 1000}
PATIENCE_S = 900
# With page-table isolation, which KASLR turns on too, QEMU flushes its TLB at every system call.
KERNEL_OPTIONS = "console=ttyAMA0 quiet panic=-1 nmi_watchdog=0 mitigations=off nokaslr"


@dataclasses.dataclass
class Check:
    """`script` runs in the guest, with the functions of `init`, and `judge` gets its Results.

    One that is marked `once` depends on neither kernel nor user, and runs in a single guest. So does
    one marked `newer_cpu`, on a processor with SVE and pointer authentication.
    """

    name: str
    script: str
    judge: Callable
    users: tuple = tuple(USERS)
    once: bool = False
    newer_cpu: bool = False


@dataclasses.dataclass
class Results:
    """The files that one script left behind."""

    folder: Path
    kernel: str
    user: str

    def text(self, name):
        assert (self.folder / name).exists(), f"the guest left no {name}: {self.text('log')}"
        return (self.folder / name).read_text(errors="replace")

    def outcome(self, name):
        """The exit status, stdout and stderr of `run NAME`."""
        status, output, errors = (self.text(f"{name}.{part}")
                                  for part in ("status", "stdout", "stderr"))
        assert status != "hung", f"{name} hung: {errors}"
        return int(status), output, errors

    def output(self, name):
        """The stdout of a `run NAME` that must succeed."""
        status, output, errors = self.outcome(name)
        assert status == 0, f"{name} gave status {status}: {errors or output}"
        return output

    def json(self, name):
        return json.loads(self.output(name))


@dataclasses.dataclass
class Guest:
    """One kernel and one user."""

    work: Path
    kernel: str
    user: str
    newer_cpu: bool = False
    checks: list = dataclasses.field(default_factory=list)

    def __str__(self):
        return f"{self.kernel} {self.user}"

    @property
    def folder(self):
        return self.work / "out" / f"{self.kernel}-{self.user}{'-max' * self.newer_cpu}"

    def pack(self):
        """Returns an initrd: the shared one, with an archive of the scripts after it."""
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "checks").mkdir(parents=True)
        names = [f"checks/{index:04}" for index in range(len(self.checks))]
        for name, check in zip(names, self.checks):
            (self.folder / name).write_text(check.script + "\n")
        scripts = subprocess.run(["cpio", "--quiet", "-o", "-H", "newc"], cwd=self.folder,
                                 input="\n".join(["checks", *names]).encode(),
                                 stdout=subprocess.PIPE, check=True).stdout
        initrd = self.folder / "initrd"
        initrd.write_bytes((self.work / "initrd").read_bytes() + scripts)
        return initrd

    def unpack(self, check, archive):
        folder = self.folder / check.name
        folder.mkdir()
        subprocess.run(["tar", "-xzm", "-C", folder, "--no-same-owner"],
                       input=base64.b64decode(archive), check=True)
        return Results(folder, self.kernel, self.user)

    def boot(self):
        """Yields each check with its Results as they come, and with None if they never do."""
        initrd = self.pack()
        cpu = "max,pauth-impdef=on" if self.newer_cpu else "cortex-a57"
        # -icount makes an instruction one cycle and one nanosecond, however busy the host is.
        command = ["timeout", "--foreground", str(PATIENCE_S), "qemu-system-aarch64",
                   "-M", "virt", "-cpu", cpu, "-m", "1024", "-icount", "shift=0,sleep=off",
                   "-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio",
                   "-no-reboot", "-kernel", self.work / f"linux-{self.kernel}" / "vmlinuz",
                   "-initrd", initrd, "-append", f"{KERNEL_OPTIONS} CHECK_UID={USERS[self.user]}"]
        awaited = dict(enumerate(self.checks))
        with (open(self.folder / "console", "w", buffering=1) as console,
              subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT, errors="replace") as qemu):
            for line in qemu.stdout:
                match line.split():
                    case ["RESULT", index, archive, "END"]:
                        check = awaited.pop(int(index))
                        yield check, self.unpack(check, archive)
                    case _:
                        console.write(line)
        initrd.unlink()
        # QEMU exits with 0 whatever the guest did.
        for check in awaited.values():
            yield check, None
