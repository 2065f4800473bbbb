OTHER_TESTS += tests/packaging/missing.sh
EXTRA_DIST += tests/packaging/archive.sh tests/packaging/install.sh tests/packaging/oldest.sh \
	tests/packaging/systems.sh

.PHONY: check-install check-oldest check-systems
check-install check-oldest check-systems: check-%: dist
	$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/packaging/$*.sh $(abs_builddir)/$(distdir).tar.gz
