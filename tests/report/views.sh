#!/bin/bash
# Every table and filter, against figures worked out from known.json.
# shellcheck source=tests/report/lib.sh
source "$SOURCE_DIR/tests/report/lib.sh"
describe prof-sample.prof <"$SOURCE_DIR/tests/format/known.json"

dot='app;main;solve;dot 400' deep='app;main;solve;solve;solve 100' write='app;main;write 50'
run='app;run;dot 300' tool='tool;[broken stack];write 50' kernel='app;[kernel time] 100'
expect_fold "$kernel,$dot,$deep,$write,$run,$tool"
expect_fold 'app;main;solve;dot 10,app;main;write 30' --event PAGE-faults
expect_fold 'app;main;solve;dot 10,app;main;write 30' --event 'page*,cpu-time'
expect_fold "$run" --thread 101
expect_fold "$run,$tool" --thread 'Worker-*' --thread tool
expect_fold "$tool" --process 200
expect_fold "$dot" --region solve/step
expect_fold "$dot,$deep,$run" --region solve
expect_fold "$deep,$write" --time 0.5-1.3
expect_fold "$dot,$run" --time 100-600ms
expect_fold "$kernel,$tool" --time 1.5s-
expect_fold "$dot,$run" --focus dot
expect_fold "$deep" --focus '^sol' --ignore dot
expect_fold "$dot,$deep,$run" --ignore '[kernel time]' --ignore write --ignore '[throttled]'
expect_fold 'app;main;write;[waiting] 1500' --waiting
expect_fold 'app;main;solve 500' --event wall --running
expect_fold 'app;main;solve;dot(int) 400,app;run;dot(long) 300' --focus dot --full-names
expect_fold 'app;solve;run;dot 300,app;solve;step;main;solve;dot 400' --focus dot --regions
expect_fold 'app;worker-1 (101);run;dot 300' --threads --thread 101

expect_refusal 'Choose from: cpu-time, page-faults, wall' fold --event cycles
expect_refusal 'no thread matches --thread 7' fold --thread 7
expect_refusal "no region is called 'x'" fold --region x
expect_refusal "no sampled function matches 'x\('" fold --focus 'x('
expect_refusal 'not a range of time' fold --time 3-1
expect_refusal 'starts after the run, which took 2.00 s' fold --time 100-
expect_refusal 'names no event' fold --event ''
expect_refusal "matches 'x1' or 'x2'" fold --focus x1 --focus x2
expect_json '["no sampled function matches '\''sovle'\'', so it adds nothing"]' .warnings -e cpu-time --focus dot --focus sovle
expect_json '["the filters leave no samples of cpu-time"]' .warnings -e cpu-time --focus dot --ignore dot
expect_refusal 'not a list of ranks' fold --rank one
expect_refusal 'cannot read missing' fold prof-sample.prof missing
expect_refusal 'one table' report --top-down --by line

# 1,000 interrupts at 15 us and 5 ms in the handler, in 1 s of CPU time; and 5 ms in the launcher.
expect_json '[0.015,0.005,0,0,0,0.005,0]' '[.overhead_seconds | .interrupts, .handler, .set_up,
    .context_switches, .caches, .launcher, .before_and_after]'
expect_json '[25000,5,4,1,3,"large",0.1]' '[(.overhead_percent * 10050 | round), .throttle_percent, .lost_samples,
    .stacks_cut_short, .exit_status, .metadata.size, .events[0].remainders.kernel]'

shares='map("\(.name) \(.self_percent) \(.total_percent)") | join(",")'
expect_json '"dot 70 70,solve 10 50,[kernel time] 10 10,write 10 10,main 0 55"' ".functions | $shares" -n 5
expect_json '"dot 70 70,main 0 55"' ".functions | $shares" -n 2 --sort total
expect_json '"vec.h 70 70,app.c 10 85"' ".files | $shares" --by file -n 2
expect_json '"/app 80 85"' ".modules | $shares" --by Modules -n 1
expect_json '"app (100) 65 65,worker-1 (101) 30 30,tool (200) 5 5"' ".threads | $shares" --by thread
expect_json '"app (100) 95 95,tool (200) 5 5"' ".processes | $shares" --by process
expect_json '["vec.h",3,0.4]' '.lines[0] | [.file, .line, .self]' --by line
expect_json '["page-faults",300,75,3000]' \
    '.functions[] | select(.name == "write").events[0] | [.name, .self, .self_percent, .self_ratio]'
expect_json '["write",1.5,1.5]' '.functions[0] | [.name, .self, .waiting]' --event wall

describe waits.prof <<<'{"events": [["wall", 3, 1000000]], "samples": [[0, 0, 0, 9000000, "", "main@a.c:1>nap@a.c:5>!2"]]}'
expect_equal "annotate's self share of a wait" \
    "$(prof-sample annotate --json nap waits.prof | jq '.functions[0].lines[0].self_percent')" 100
prof-sample diff waits.prof waits.prof >text
expect_match text '9.00 ms .* nap'

describe preempted.prof <<<'{"events": [["wall", 3, 1]], "samples": [[0, 0, 0, 1, "", "f"], [0, 0, 0, 3, "", "!10"]]}'
expect_fold 'app;[waiting for a CPU] 3' --waiting preempted.prof
expect_fold 'app;f 1' --running preempted.prof

tree='.tree | map("\(.depth) \(.name) \(.total_percent)") | join(",")'
expect_json '"0 app 95,1 main 55,2 solve 50,3 dot 40,1 run 30,2 dot 30"' "$tree" --top-down --min-percent 20
expect_json '"0 dot 70,1 solve 40,2 main 40,1 run 30,2 app 30"' "$tree" --bottom-up --min-percent 20 --depth 2
expect_json '"0 write 10,1 [broken stack] 5,1 main 5"' "$tree" --callers write
prof-sample report --callers write -n 2 >text
expect_match text 'and more'
prof-sample report --callers write -n 3 >text
! grep 'and more' text || fail 'a whole tree was said to be cut'
expect_json '"0 solve 50,1 dot 40,1 solve 10"' "$tree" --callees solve

expect_json '[["solve",3,0.9,0.5,0.2,0.3,0.4,3,"dot",75],["solve/step",10,0.4,0.4,0.01,0.04,0.07,1,"dot",100]]' \
    '.regions | map([.path, .visits, .inclusive_seconds, .exclusive_seconds, .min_seconds,
        .mean_seconds, .max_seconds, .samples, .hottest[0].name, .hottest[0].percent])'
expect_json '["solve"]' '.regions | map(.name)' --regions -n 1
expect_json '[["step",0]]' '.regions | map([.name, .depth])' --region step
expect_json '["dot",0.3,0.4,100,50]' '.balance.functions[0] | [.name, .self.min, .self.max,
    .self.max_at.tid, (.self.saving * 1000 | round)]' --balance thread

# Wilson's interval for 20 of 100 is 13.3% to 28.9%.
printf 'a 20\nb 80\n' >hundred
expect_json '[133,289]' '.functions[1] | [.self_percent_low, .self_percent_high] | map(. * 10 | round)' hundred

# 1,000 stacks of 1.02 thresholds each are 1,020, not 1,000.
jq -n '{samples: [range(1000) | [0, 0, ., 1020000, "", "f\(.)"]]}' | describe detuned.prof
prof-sample fold detuned.prof >folded
expect_equal 'total after rounding' "$(folded_count folded)" 1020

prof-sample report >text
expect_match text '^ *70\.0% .* 700 ms .* 70\.0% +dot +app$'
expect_match text '^not sampled +100 ms \(10\.0%\): \[kernel time\] 100 ms$'
expect_match text '^overhead +2\.5% of all CPU time; 5\.0% throttled$'
expect_match text '^  of which +interrupts 1\.5, handler 0\.5, launcher 0\.5$'
expect_match text '^  step +10 +400 ms'

describe hostile.prof <<'EOF'
{"command": "\u001b[2J", "events": [["e\u001b", 0, 1]], "threads": [[1, 1, "p;\n", "t\u001b]0;x\u0007"]],
 "metadata": ["\udcff", "\u009b"], "region_times": [[0, "r\u001b;\r", 1, 1, 1, 1]],
 "samples": [[0, 0, 0, 5, "r\u001b;\r", "a;b>\"q\"\\%s>\n\u001b[31m\udcff\u202e@\u001b.c:1>rank 3"]]}
EOF
expect_fold 'p:\x0a;a:b;"q"\%s;\x0a\x1b[31m\xff\xe2\x80\xae;rank_3 5' hostile.prof
for view in 'fold --regions --threads' report 'report --json' 'report --by line' 'report --by file' \
    'report --by thread' 'report --top-down' 'report --bottom-up' 'report --balance thread' 'fold -e x'; do
    # shellcheck disable=SC2086 # A view may have options.
    prof-sample $view hostile.prof >shown 2>&1 || [[ $view == 'fold -e x' ]]
    iconv -f UTF-8 -t UTF-8 shown >/dev/null
    ! grep -P '[\x00-\x09\x0b-\x1f\x7f-\x9f]' shown || fail "$view printed a control character"
done

# on_terminal COMMAND: 60 columns wide.
on_terminal() {
    TERM=xterm script -qec "stty cols 60; unset COLUMNS; $1" /dev/null | tr -d '\r'
}
need script
jq -n '{samples: [range(40) | [0, 0, ., 1000000, "", "main>" + "名前::" * 30 + "f\(.)"]]}' | describe wide.prof
NO_COLOR=1 on_terminal 'prof-sample report wide.prof' >screen
expect_between 'widest line' "$(wc -L <screen)" 50 60
expect_match screen '\.\..*::f0( |$)'
expect_match screen 'and 16 more'
! grep -q $'\033' screen || fail 'NO_COLOR was ignored'
NO_COLOR=1 on_terminal 'prof-sample report --by function --event cpu-time,wall' >screen
expect_between 'widest line with two events' "$(wc -L <screen)" 50 60
expect_match screen 'no room for: .*per s'
NO_COLOR='' on_terminal 'prof-sample report wide.prof' >screen
expect_match screen $'\033\\[1m'
expect_equal 'rows in a pipe' "$(prof-sample report wide.prof | grep -c '\(名前::\)\{30\}f')" 40

# Regions named after requests. The second thread spends twice as long in the first of them.
jq -n '{threads: [[1, 1, "app", "a"], [1, 2, "app", "b"]], samples: [[0, 0, 0, 1, "", "f"]],
    region_times: ([range(1; 1201) | [0, "r\(.)", 1, ., ., .]] + [[1, "r1", 1, 5000, 5000, 5000]])}' |
    describe requests.prof
prof-sample report requests.prof >text
expect_equal 'regions after the functions' "$(grep -c '^r[0-9]' text)" 1000
expect_match text 'and 200 more'
expect_equal 'regions when asked for' "$(prof-sample report --regions requests.prof | grep -c '^r[0-9]')" 1200
expect_json '[["r1","r1200"],1198]' '.balance | [(.regions | map(.name)), .regions_left_out]' \
    --balance thread -n 2 requests.prof

# Without room for both hot functions, the first keeps its own share.
jq -n '{region_times: [[0, "r", 1, 1, 1, 1]], samples: [[0, 0, 0, 7, "r", "the_first_function"],
    [0, 0, 0, 3, "r", "the_second_function"]]}' | describe two.prof
NO_COLOR=1 on_terminal 'prof-sample report --regions two.prof' >screen
expect_match screen ' 70%$'
for view in --top-down --bottom-up '--balance thread'; do
    NO_COLOR=1 on_terminal "prof-sample report $view wide.prof" >screen
    expect_between "widest line of $view" "$(wc -L <screen)" 50 60
done
