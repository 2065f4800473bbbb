#!/bin/bash
# shellcheck source=tests/export/lib.sh
. "$SOURCE_DIR/tests/export/lib.sh"
need node
: "${NODE_PATH:=$SOURCE_DIR/tests/export/node_modules}"
export NODE_PATH
[[ -d $NODE_PATH/speedscope && -d $NODE_PATH/ajv ]] ||
    skip "speedscope's schema is not installed; run npm install in tests/export"

read_back() {
    prof-sample export -o out.speedscope.json "$@"
    expect_plain_text out.speedscope.json
    node "$SOURCE_DIR/tests/export/read-speedscope.js" out.speedscope.json >shown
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
