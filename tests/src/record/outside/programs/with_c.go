package main

/*
#include <stdlib.h>

static volatile double sink = 1;

__attribute__((noinline)) void leaf_in_c(void) {
	for (int i = 0; i < 50000; i++)
		sink = sink * 0.5 + 1;
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

// The C library uses the frame pointer's register for other things. So the callers come from the
// live stack, and the call has to outlast any delay of the launcher's.
__attribute__((noinline)) void sort_in_c(void) {
	static int numbers[20000];
	for (int round = 0; round < 400; round++) {
		for (int i = 0; i < 20000; i++)
			numbers[i] = i * 7919 % 20011;
		qsort(numbers, 20000, sizeof *numbers, compare);
	}
	sink = numbers[0];
}
*/
import "C"
import "os"

func otherLeaf() {
	if len(os.Args) > 1 {
		C.sort_in_c()
		os.Exit(0)
	} else {
		C.leaf_in_c()
	}
}
