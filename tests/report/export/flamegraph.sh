#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"
need perl
script=$(command -v flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
[[ -f $script ]] || skip "flamegraph.pl is not installed (Debian: libdevel-nytprof-perl)"

for recording in prof-sample.prof hostile.prof; do
    prof-sample fold -e cpu-time $recording >folded
    expect_plain_text folded
    perl "$script" folded >graph.svg 2>complaints
    expect_equal "flamegraph.pl's complaints" "$(cat complaints)" ""
    expect_line graph.svg '<title>all (100 samples, 100%)</title>'
    expect_line graph.svg '<title>inner (60 samples, 60.00%)</title>'
    expect_equal "frames" "$(grep -c '<title>' graph.svg)" 7
done
expect_match graph.svg '<title>a:b [^<]*/script[^<]*_3 \(100 samples'
