OTHER_TESTS += tests/bench/modes.sh
