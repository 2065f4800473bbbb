// Spends 50%, 30% and 20% of 1.5 s of CPU time in three functions.
package main

import (
	"runtime"
	"syscall"
	"unsafe"
)

const threadCPUClock = 3

var sink = 1.0

func cpuNanoseconds() int64 {
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadCPUClock, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano()
}

// A leaf without a frame, which a walk by frame pointers would detach from its caller.
//
//go:noinline
func leaf() {
	for i := 0; i < 50000; i++ {
		sink = sink*0.5 + 1
	}
}

//go:noinline
func repeat(milliseconds int64, work func()) {
	for end := cpuNanoseconds() + milliseconds*1e6; cpuNanoseconds() < end; {
		work()
	}
}

//go:noinline
func solve() { repeat(750, leaf) }

//go:noinline
func assemble() { repeat(450, otherLeaf) }

//go:noinline
func check() { repeat(300, leaf) }

func main() {
	runtime.LockOSThread()
	solve()
	assemble()
	check()
}
