package main

/*
static volatile double sink = 1;
__attribute__((noinline)) void leaf_in_c(void) {
	for (int i = 0; i < 50000; i++)
		sink = sink * 0.5 + 1;
}
*/
import "C"

func otherLeaf() { C.leaf_in_c() }
