#!/bin/bash
# shellcheck source=tests/report/export/lib.sh
. "$SOURCE_DIR/tests/report/export/lib.sh"
need node
: "${NODE_PATH:=$SOURCE_DIR/tests/report/export/node_modules}"
export NODE_PATH
[[ -d $NODE_PATH/speedscope && -d $NODE_PATH/ajv ]] ||
    skip "speedscope's schema is not installed; run npm install in tests/report/export"

read_back() {
    prof-sample export -o out.speedscope.json "$@"
    expect_plain_text out.speedscope.json
    node "$SOURCE_DIR/tests/report/export/read-speedscope.js" out.speedscope.json >shown
}

read_back
expect_equal "threads, events and order in time" "$(cat shown)" "\
first (100): cpu-time, 85000000 nanoseconds
  app main hidden 20000000
  app main hidden middle inner 60000000
  app main 5000000
first (100): page-faults, 10 none
  app main hidden middle inner 7
  app main 3
second (101): cpu-time, 15000000 nanoseconds
  app main hidden hidden 15000000"

read_back hostile.prof
expect_line shown "$SHOWN (101): cpu-time"
expect_line shown "  app $SHOWN 5000000"

read_back fractions.folded
expect_match shown ', 1.75 none$'
expect_line shown '  a b 1.5'

# Too many for a browser: 600,000 stacks, of which a third are under `a` and weigh 1, and the rest 3.
awk 'BEGIN { for (i = 0; i < 600000; i++) print (i % 3 ? "b" : "a") ";" int(i / 1000) "f;" i % 1000 "g", i % 3 ? 3 : 1 }' >many.folded
prof-sample export -o many.json many.folded 2>stderr
expect_match stderr 'thinned'
node -e 'const { shared, profiles: [{ samples, weights }] } = require("./many.json");
    const sum = test => weights.reduce((all, weight, i) => all + test(samples[i]) * weight, 0);
    console.log(samples.length, sum(() => true), sum(stack => stack.some(f => shared.frames[f].name === "a")))' >sums
read -r count total under_a <sums
expect_between 'samples after thinning' "$count" 400000 500001
expect_equal 'their total' "$total" 1400000
expect_between 'their weight under a' "$under_a" 199997 200003
