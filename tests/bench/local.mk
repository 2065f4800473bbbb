OTHER_TESTS += tests/bench/modes.sh tests/bench/totals.sh
