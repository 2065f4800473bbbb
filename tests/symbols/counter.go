package main

import "os"

type counter struct{ total int }

func square(n int) int { return n * n * n }

//go:noinline
func (c *counter) add(n int) { c.total += square(n) }

//go:noinline
func cold(c *counter) { c.add(len(os.Args)) }

func main() { cold(&counter{}) }
