# The comparison with other profilers: make compare [COMPARE='--rounds 1 sample python']
PEERS = bench/compare/peers
PEER_TOOLS = $(PEERS)/watch $(PEERS)/workload $(PEERS)/plain_papi.so
PEER_COMPILE = $(MKDIR_P) $(PEERS) && $(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -O2 -g $(LDFLAGS)
EXTRA_DIST += bench/compare/peers/compare.py \
	bench/compare/peers/costs.py bench/compare/peers/markdown.py bench/compare/peers/plain_papi.c \
	bench/compare/peers/profilers.py bench/compare/peers/rounds.py bench/compare/peers/running.py \
	bench/compare/peers/targets.py bench/compare/peers/watch.c bench/compare/peers/workload.c \
	bench/compare/peers/workloads.py bench/compare/peers/pinned.py bench/compare/peers/turns.py
CLEANFILES += $(PEER_TOOLS) compare.json

$(PEERS)/watch: $(PEERS)/watch.c
	$(AM_V_CCLD)$(PEER_COMPILE) -o $@ $<

# Frame pointers let perf's cheapest mode see whole stacks.
$(PEERS)/workload: $(PEERS)/workload.c
	$(AM_V_CCLD)$(PEER_COMPILE) -fno-omit-frame-pointer -pthread -o $@ $<

# libgcc_s goes ahead of libunwind, which would take over the target's exceptions.
$(PEERS)/plain_papi.so: $(PEERS)/plain_papi.c $(UNKNOWN_CPU_SOURCES)
	$(AM_V_CCLD)$(PEER_COMPILE) -shared -fPIC -Wl,-z,now -o $@ $(filter %.c,$^) $(PAPI_LIBS) \
		-Wl,--no-as-needed -lgcc_s -lunwind

.PHONY: compare
compare: all $(PEER_TOOLS) bench/compare/inflate
	@python3 -B $(srcdir)/$(PEERS)/compare.py $(COMPARE)

noinst_PROGRAMS += bench/compare/regions
bench_compare_regions_LDADD = bench/libbench.a libprof-sample.la
bench_compare_regions_LDFLAGS = -no-install
bench_compare_regions_SOURCES = bench/compare/regions.c

check_PROGRAMS += bench/compare/diff_workload bench/compare/inflate
bench_compare_diff_workload_SOURCES = bench/compare/diff_workload.c
bench_compare_inflate_SOURCES = bench/compare/inflate.c
bench_compare_inflate_LDADD = $(OFFLINE_LIBS)
EXTRA_DIST += bench/compare/diff.sh bench/compare/flame.js bench/compare/flame.sh \
	bench/compare/names.py bench/compare/recordings.sh

.PHONY: compare-diff compare-flame compare-recordings
compare-diff: all bench/compare/diff_workload$(EXEEXT)
	$(srcdir)/bench/compare/diff.sh
compare-flame: all
	$(srcdir)/bench/compare/flame.sh $(SEED)
compare-recordings: all bench/compare/inflate$(EXEEXT)
	$(srcdir)/bench/compare/recordings.sh $(SEED)

.PHONY: compare-openmp
compare-openmp: all
	for compiler in '$(CC)' clang; do \
		$$compiler -D_GNU_SOURCE -O2 -fopenmp -o bench/compare/openmp $(srcdir)/bench/compare/openmp.c -ldl && \
		./prof-sample -q -o /dev/null bench/compare/openmp; \
	done
CLEANFILES += bench/compare/openmp
EXTRA_DIST += bench/compare/openmp.c
