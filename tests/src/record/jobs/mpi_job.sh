# shellcheck shell=bash
# A real job of ranks and threads. The caller sets MPICC and the array MPIRUN.
need "$MPICC" "${MPIRUN[0]}" jq
export OMP_WAIT_POLICY=passive
"$MPICC" -O2 -g -fopenmp -o app "$SOURCE_DIR/tests/src/record/jobs/imbalance.c"

expect_status 0 "${MPIRUN[@]}" -n 4 prof-sample -o job ./app
expect_equal 'ranks that finished' "$(grep -c 'is done' stdout)" 4
expect_equal 'messages' "$(grep prof-sample stderr)" 'prof-sample: recorded 4 ranks in job; next: prof-sample report job'

# The names must outlive the program.
mv app kept
prof-sample fold job >all 2>stderr </dev/null
expect_equal warnings "$(cat stderr)" ''
for rank in 0 1 2 3; do
    prof-sample fold --rank $rank job >one
    share=$((100 * $(folded_count one ';compute') / $(folded_count all ';compute')))
    expect_between "rank $rank's share of compute" $share $((10 * rank + 7)) $((10 * rank + 13))
done
compute='.balance.functions[] | select(.name == "compute").total'
expect_equal 'slowest rank' "$(json job "$compute.max_at.rank")" 3
expect_between 'seconds that balance would save' "$(json job "$compute.saving")" 0.27 0.33
expect_between "the busier thread's seconds in rank 3" \
    "$(prof-sample report --json --rank 3 --focus compute --balance thread job | jq "$compute.max")" 0.57 0.63

# They were looked up for the job, not by each rank.
cp job/rank-3.prof alone.prof
prof-sample fold alone.prof >one 2>stderr
expect_equal 'names in a rank of its own' "$(folded_count one ';compute')" 0

# The example in prof-sample-merge(1).
cat >merge-part <<'EOF'
#!/bin/sh
part=${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}
prof-sample merge -q -o "parts/$part.prof" $(ls job/*.prof | awk "NR % $1 == $part")
EOF
mkdir parts
"${MPIRUN[@]}" -n 2 sh merge-part 2
prof-sample merge -o all.prof parts
prof-sample fold all.prof | cmp - all

# A smaller job in the same directory, which one rank aborts.
mv kept app
! "${MPIRUN[@]}" -n 3 prof-sample -o job ./app abort >stdout 2>&1 || fail 'the abort was hidden'
for _ in {1..300}; do
    [[ -e job/job.names ]] && break
    sleep 0.1
done
rm app
expect_equal 'ranks after the abort' "$(json job .run_count)" 3
for rank in 0 1 2; do
    prof-sample fold --rank $rank job >one
    expect_between "rank $rank's samples after the abort" "$(folded_count one ';compute')" \
        $((180 * (rank + 1))) $((220 * (rank + 1)))
done

(($(nproc) > 1)) || skip "two spinning ranks need two processors"
"$MPICC" -O2 -g -I"$SOURCE_DIR" -o uneven "$SOURCE_DIR/tests/parallel/uneven.c"
"${MPIRUN[@]}" -n 2 prof-sample -q -e cpu-time -o job ./uneven sleeps >truth
expect_efficiency job truth
"${MPIRUN[@]}" -n 2 prof-sample -q -e cpu-time -o job ./uneven >truth
expect_efficiency job truth
in_main=(--ignore 'MPI_(Init|Finalize)' --focus main)
expect_near "time in MPI" "$(activity job MPI "${in_main[@]}")" \
    "$(prof-sample report --json "${in_main[@]}" job | jq '100 - 100 * 1.48 / .events[0].total')" 3
expect_equal "the call that waits" "$(json job '.activities[] | select(.name == "MPI").calls[0].name')" MPI_Barrier
expect_equal "addresses of the runtime" "$(json job '[.functions[] | select(.self > 0 and (.name | test("^(mca_|libmpi|libopen-|libuc)")))] | length')" 0

# The other order, with both ranks on one core.
core=$(taskset -pc $$ | sed -E 's/.*: ([0-9]+).*/\1/')
prof-sample -e cpu-time -o above.prof "${MPIRUN[@]}" -n 2 taskset -c "$core" ./uneven sleeps >truth 2>summary
expect_match summary 'put prof-sample after the launcher'
expect_match summary "ranks 0-1 are pinned to the same core, $core "
expect_equal "ranks below us" "$(json above.prof '[.balance.count, .efficiency.ranks] | join(" ")')" '2 2'
prof-sample fold --rank 1 above.prof >one
expect_near "rank 1's own work" "$(folded_count one ';afterwards')" 120 15
expect_equal "rank 0's" "$(folded_count one ';serial')" 0
