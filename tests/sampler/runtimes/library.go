// A Go library in a C program: its runtime signals its own threads, and faults on purpose.
package main

import "C"

import "runtime"

//export Churn
func Churn() (recovered C.int) {
	go func() {
		for {
		}
	}()
	for round := 0; round < 10; round++ {
		runtime.GC()
	}
	defer func() {
		if recover() != nil {
			recovered = 1
		}
	}()
	var nothing *C.int
	return *nothing
}

func main() {}
