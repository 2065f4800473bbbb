SANITIZED_TESTS += tests/parallel/activities.sh tests/parallel/shapes.sh
OTHER_TESTS += tests/parallel/openmp.sh tests/parallel/threads.sh
EXTRA_DIST += tests/parallel/burn.h tests/parallel/lib.sh tests/parallel/phases.c \
	tests/parallel/phases.f90 tests/parallel/uneven.c
