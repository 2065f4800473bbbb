#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"
need go
export HOME=$SCRATCH GOTOOLCHAIN=local

pprof() {
    go tool pprof "$@" 2>complaints | tr -s ' ' >shown
    expect_equal "pprof's complaints" "$(cat complaints)" ""
}

prof-sample export -o app.pb.gz
gzip -t app.pb.gz
pprof -top -unit=ms app.pb.gz
expect_line shown 'File: app'
expect_line shown 'of 100ms total'
expect_match shown '^ 60ms .* 60ms 60.00% inner \(inline\)$'
expect_match shown '^ 35ms .* 95ms 95.00% hidden$'
expect_match shown '^ 5ms .* 100ms 100% main$'
pprof -top -sample_index=page-faults app.pb.gz
expect_line shown 'of 10 total'
pprof -top -lines -unit=ms app.pb.gz
expect_match shown '^ 60ms .* inner .*sample.c:9 '
pprof -top -unit=ms -tagfocus=thread=second app.pb.gz
expect_line shown 'accounting for 15ms'

prof-sample export --format PPROF --thread first >first.pb.gz
pprof -top -unit=ms first.pb.gz
expect_line shown 'of 85ms total'

prof-sample export -o hostile.pprof hostile.prof
pprof -traces hostile.pprof
expect_plain_text shown
expect_line shown "region: $SHOWN"
expect_line shown "5ms $SHOWN"

# Enough to need many blocks of the compressor.
awk 'BEGIN { srand(1); for (i = 0; i < 20000; i++) print "f" int(rand() * 1e9) ";g" i, 2 }' >big.folded
prof-sample export -o big.pb.gz big.folded
pprof -top -nodecount=1 big.pb.gz
expect_line shown 'of 40000 total'
