# The comparison with other profilers: make compare [COMPARE='--rounds 1 sample python']
PEERS = bench/compare/peers
PEER_TOOLS = $(PEERS)/watch $(PEERS)/workload $(PEERS)/plain_papi.so
PEER_COMPILE = $(MKDIR_P) $(PEERS) && $(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -O2 -g $(LDFLAGS)
EXTRA_DIST += bench/compare/peers/compare.py \
	bench/compare/peers/costs.py bench/compare/peers/markdown.py bench/compare/peers/plain_papi.c \
	bench/compare/peers/profilers.py bench/compare/peers/rounds.py bench/compare/peers/running.py \
	bench/compare/peers/targets.py bench/compare/peers/watch.c bench/compare/peers/workload.c \
	bench/compare/peers/workloads.py
CLEANFILES += $(PEER_TOOLS) compare.json

$(PEERS)/watch: $(PEERS)/watch.c base/clock.h
	$(AM_V_CCLD)$(PEER_COMPILE) -o $@ $<

# Frame pointers let perf's cheapest mode see whole stacks.
$(PEERS)/workload: $(PEERS)/workload.c base/clock.h
	$(AM_V_CCLD)$(PEER_COMPILE) -fno-omit-frame-pointer -pthread -o $@ $<

# libgcc_s goes ahead of libunwind, which would take over the target's exceptions.
$(PEERS)/plain_papi.so: $(PEERS)/plain_papi.c sampler/papi/unknown_cpu.c base/clock.h
	$(AM_V_CCLD)$(PEER_COMPILE) -shared -fPIC -Wl,-z,now -o $@ $(filter %.c,$^) $(PAPI_LIBS) \
		-Wl,--no-as-needed -lgcc_s -lunwind

.PHONY: compare
compare: all $(PEER_TOOLS) bench/compare/inflate
	@python3 -B $(srcdir)/$(PEERS)/compare.py $(COMPARE)
