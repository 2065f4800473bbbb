OFFLINE_TESTS += tests/format/released.sh
EXTRA_DIST += tests/format/released.sh tests/format/released
