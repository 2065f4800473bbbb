EXTRA_DIST += docs/architecture.md docs/counters.md docs/flame.svg docs/installing.md docs/jobs.md docs/names.md \
	docs/parallel.md docs/performance.md docs/stacks.md docs/targets.md
