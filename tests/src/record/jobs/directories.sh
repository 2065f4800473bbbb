#!/bin/bash
# A job's directory and its merge, with known figures and with damaged ranks.
# shellcheck source=tests/report/lib.sh
source "$SOURCE_DIR/tests/report/lib.sh"

# Rank r works (r + 1) * 100 ms, at its own threshold. Rank 2 alone writes.
mkdir job
for rank in 0 1 2 3; do
    jq -n --argjson r $rank '{job: "j", start: 5, rank: $r, ranks: 4, events: [["cpu-time", 1, 1000000 * ($r + 1)]],
        region_times: [[0, "solve", 1, 100000000 * ($r + 1), 1, 1]],
        samples: ([[0, 0, 0, 100000000 * ($r + 1), "solve", "main>work"]] +
                  if $r == 2 then [[0, 0, 0, 40000000, "", "main>write"]] else [] end)}' |
        describe job/rank-$rank.prof
done
prof-sample merge -o all.prof job

spread='[.min, .mean, .max, .saving, .max_at.rank]'
for input in job all.prof; do
    expect_json '[["work",[0.1,0.25,0.4,0.15,3]],["write",[0,0.01,0.04,0.03,2]]]' \
        ".balance.functions[:2] | map([.name, (.self | $spread)])" $input
    expect_json '[0.1,0.26,0.4,0.14,3]' ".balance.functions[] | select(.name == \"main\").total | $spread" $input
    expect_json '[0.1,0.25,0.4,0.15,3]' ".balance.regions[0].inclusive_seconds | $spread" $input
    expect_json '[[],4]' '[.warnings, .run_count]' $input
    expect_json '[3,2,1,0]' '.ranks | map(.rank)' --by rank $input
    expect_json 0.6 '.events[0].total' --rank 1-:2 $input
    expect_fold 'app;main;work 1000,app;main;write 40' $input
done
prof-sample report job >text
expect_match text '^100 ms +250 ms +400 ms +150 ms +rank 3 +work$'
expect_refusal 'no times' fold --time 0-1 all.prof
expect_refusal 'no recording of rank 9' fold --rank 9 job

# An output that is also an input loses nothing.
prof-sample merge -q -o part.prof job/rank-[01].prof
prof-sample merge -q -o part.prof part.prof job/rank-[123].prof
expect_fold 'app;main;work 1000,app;main;write 40' part.prof
echo mine >notes
expect_refusal 'left alone' merge -o notes job
expect_refusal 'not a prof-sample recording' merge -o none.prof notes
[[ ! -e none.prof ]] || fail 'a failed merge left a file'

cp -r job damaged
rm damaged/rank-0.prof
printf x | dd of=damaged/rank-1.prof bs=1 seek=20 conv=notrunc status=none
truncate -s -3 damaged/rank-2.prof
prof-sample merge -o rest.prof damaged 2>stderr
expect_match stderr 'left out: damaged/rank-1.prof is corrupt'
expect_match stderr 'rank-2.prof is incomplete'
for input in rest.prof damaged; do
    expect_status 0 prof-sample report $input
    expect_match stderr 'ranks 0-1 are missing'
    expect_match stderr 'rank 2 is incomplete'
    expect_json 0.74 '.events[0].total' $input
done
expect_match stderr 'left out: damaged/rank-1.prof is corrupt'

prof-sample merge -q -o - job | expect_fold 'app;main;work 1000,app;main;write 40' -

# A merged file among the ranks neither hides their times nor joins the next job.
cp -r job again
prof-sample merge -q -o again/all.prof again
expect_fold 'app;main;work 1000,app;main;write 40' --time 0-1 again
rm again/rank-*
describe again/rank-0.prof <<<'{"job": "next", "start": 9, "ranks": 1, "samples": [[0, 0, 0, 2000000, "", "new"]]}'
expect_fold 'app;new 2' again

# Many runs that were cut short make few warnings, and no CPU time that leaves them out.
mkdir cut
describe cut/whole.prof <"$SOURCE_DIR/tests/format/known.json"
for run in {1..12}; do
    describe "cut/$run.prof" <<<'{"samples": [[0, 0, 0, 1000000, "", "f"]], "totals": [[5], []]}'
    truncate -s -3 "cut/$run.prof"
done
prof-sample merge -q -o cut.prof cut 2>stderr
expect_equal 'warnings of merge' "$(wc -l <stderr)" 11
expect_json '[["cut.prof was merged from runs that were incomplete"],null]' '[.warnings, .cpu_seconds]' -e cpu-time cut.prof

describe job/rank-7.prof <<<'{"job": "earlier", "start": 1, "rank": 7, "samples": [[0, 0, 0, 9000000, "", "stale"]]}'
expect_json '[1.04,true]' '[.events[0].total, (.warnings[0] | test("earlier job"))]' job

describe job/rank-0.prof <<<'{"job": "j", "ranks": 4, "events": [["faults", 0, 1]], "samples": [[0, 0, 0, 7, "", "main>work"]]}'
prof-sample merge -q -o all.prof job
for input in job all.prof; do
    expect_fold 'app;main;work 7' --event faults $input
    expect_json '[0.94,3,0.2]' '[.events[0].total, .balance.count, .balance.functions[0].self.min]' --event cpu-time $input
    expect_json true '.warnings | any(test("different events"))' $input
done

# Stacks that differ only in their lines become one, which must not disturb the next rank of the file.
mkdir lines
for run in 1 2 3 4; do
    jq -n '{samples: [range(30) | [0, 0, ., 1000000, "", "f\(. / 10 | floor)@a.c:\(. + 1)"]]}' | describe lines/$run.prof
done
prof-sample merge -q -o lines.prof lines
expect_fold 'app;f0 40,app;f1 40,app;f2 40' lines.prof
