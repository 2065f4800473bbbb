EXTRA_DIST += tests/pmu/apt.sh tests/pmu/awkward.py tests/pmu/build.sh tests/pmu/capture.c \
	tests/pmu/check.py tests/pmu/counters.py tests/pmu/guest.py tests/pmu/init \
	tests/pmu/kernel.sh tests/pmu/phases.c tests/pmu/split.c tests/pmu/sysroot.sh

# A tree that is configured in place allows no second build, so that one is copied.
PMU_SOURCE = $(if $(wildcard $(srcdir)/config.status),pmu/source,$(srcdir))

.PHONY: check-pmu pmu-targets

# PMU='6.12 root evicted ^forks' chooses kernels, users and checks. Where it cannot run, it says why
# and fails with status 77. This machine's build reads the awkward programs' recordings.
check-pmu: all
	$(MKDIR_P) pmu
	test $(PMU_SOURCE) = $(srcdir) || $(MAKE) $(AM_MAKEFLAGS) distdir distdir=$(PMU_SOURCE)
	$(AM_TESTS_ENVIRONMENT) STRICT='$(STRICT)' $(srcdir)/tests/pmu/check.py $(PMU_SOURCE) pmu \
		$(foreach word,$(PMU),'$(word)')

# What the cross-build makes for the guests.
pmu-targets: $(filter-out $(if $(filter no,$(CXX)),sampler-throw.la),$(SAMPLER_TARGETS)) \
	tests/unwind/walk_twice

distclean-local:
	rm -rf pmu
