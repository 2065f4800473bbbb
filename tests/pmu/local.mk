EXTRA_DIST += tests/pmu/boot.sh tests/pmu/check.sh tests/pmu/guest.sh tests/pmu/init \
	tests/pmu/split.c tests/pmu/sysroot.sh

# A tree that is configured in place allows no second build, so that one is copied.
PMU_SOURCE = $(if $(wildcard $(srcdir)/config.status),pmu/source,$(srcdir))

# Where it cannot run, it says why and fails with status 77.
.PHONY: check-pmu
check-pmu:
	$(MKDIR_P) pmu
	test $(PMU_SOURCE) = $(srcdir) || $(MAKE) $(AM_MAKEFLAGS) distdir distdir=$(PMU_SOURCE)
	$(AM_TESTS_ENVIRONMENT) STRICT='$(STRICT)' bash $(srcdir)/tests/pmu/check.sh $(PMU_SOURCE) pmu
distclean-local:
	rm -rf pmu
