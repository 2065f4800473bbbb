#!/bin/bash
# Code gets its own name, wherever it is mapped, or none and the reason.
# shellcheck source=tests/src/record/names/lib.sh
. "$SOURCE_DIR/tests/src/record/names/lib.sh"
trap 'xargs -r rm -f <"$SCRATCH/maps"; rm -rf "$SCRATCH"' EXIT
touch maps

build app
build first -Wl,--build-id=none -DSPIN=ran
build second -Wl,--build-id=none -DSPIN=not
build brief -Wl,--build-id=none -DSPIN=ran -DMILLISECONDS=10

# shellcheck disable=SC2016 # The inner shells expand these.
for source in "${SOURCES[@]}"; do
    record "$source" ./app twice
    expect_leaf "$source: a second mapping" spin

    record "$source" sh -c 'echo /tmp/perf-$$.map >>maps; exec ./app map'
    expect_leaf "$source: its own map" jitted
    expect_equal "$source: warnings" "$(cat warnings)" ""

    record "$source" sh -c 'map=/tmp/perf-$$.map; echo $map >>maps
        echo 20000000 100 dead >$map; touch -d "2 seconds ago" $map; exec ./app silent'
    expect_leaf "$source: an older map" '\[anonymous code\]'
    expect_reason 'map is older than its process'
    prof-sample symbolize r.prof >/dev/null 2>&1 || true
    prof-sample fold r.prof >folded 2>warnings
    expect_leaf "$source: an older map, named again" '\[anonymous code\]'

    record "$source" sh -c 'map=/tmp/perf-$$.map; echo $map >>maps
        echo 20000000 100 dead >$map; sleep 0.1; exec ./app silent'
    expect_leaf "$source: a map from before an exec" '\[anonymous code\]'

    # The two are of one size, and here also of one second.
    cp first victim
    touch -d '2020-01-01 00:00:00.1' victim
    record "$source" sh -c './victim; cp second victim; touch -d "2020-01-01 00:00:00.2" victim'
    expect_leaf "$source: overwritten" 'victim\+0x.*'
    expect_reason 'victim has changed'

    # The launcher is stopped, so it first sees the file when that has been overwritten.
    cp brief victim
    record "$source" sh -c 'sleep 0.1; launcher=$PPID; kill -STOP $launcher
        ./victim; cp second victim; kill -CONT $launcher'
    expect_equal "$source: overwritten at once" "$(folded_count folded ';not$')" 0
    expect_reason 'victim (has )?changed'
done

# A job's files are named by the last rank to end.
cp first victim
export OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=job
OMPI_COMM_WORLD_RANK=1 prof-sample -q -o job ./victim
cp second victim
OMPI_COMM_WORLD_RANK=0 prof-sample -q -o job true 2>said
expect_match said 'victim has changed'
