#pragma once

/* `prof-sample bench flush`: times the flush of tracing channels. Returns the exit status. */
int bench_flush(int argc, char **argv);
