/* The modes of `prof-sample bench`. Each is the `run` of a struct command. */
#pragma once

int bench_flush(int argc, char **argv);
int bench_multiplex(int argc, char **argv);
int bench_overflow(int argc, char **argv);
int bench_throttle(int argc, char **argv);
int bench_timers(int argc, char **argv);
