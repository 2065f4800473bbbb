#!/bin/bash
# `bench flush` delivers every snapshot that it made, and refuses sizes past its limits.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need jq
mkdir temporary
export TMPDIR=$SCRATCH/temporary
sizes=(--iterations 10001 --attributes 4 --channels 2 --threads 3)
snapshots=$((2 * 2 * (10001 + 3 * (4 + 1))))

expect_status 0 prof-sample bench flush "${sizes[@]}"
expect_match stdout "snapshots +$snapshots\$"

expect_status 0 prof-sample bench flush "${sizes[@]}" --write --json
expect_equal snapshots "$(jq .snapshots stdout)" "$snapshots"
expect_between "bytes a snapshot" "$(jq .bytes_per_snapshot stdout)" 0.01 8
expect_equal "files left" "$(ls temporary)" ""

expect_status 125 prof-sample bench flush --threads 0
expect_match stderr 'from 1 to 1024'
