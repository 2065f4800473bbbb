#!/bin/bash
# Jobs under the variables that each launcher sets.
# shellcheck source=tests/support/lib.sh
source "$SOURCE_DIR/tests/support/lib.sh"
need jq
exec </dev/null

# start COUNT VARIABLES ARGUMENT...: runs the ranks at once, with @ standing for each one's number.
start() {
    local rank pids=()
    for ((rank = 0; rank < $1; rank++)); do
        # shellcheck disable=SC2086 # There are several variables.
        env ${2//@/$rank} prof-sample "${@:3}" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
}

ranks_in() {
    prof-sample report --json --by rank "$@" | jq -c '[.job, (.ranks | map(.rank) | sort), .warnings]'
}

while IFS='|' read -r job variables; do
    start 2 "$variables" -o job true 2>stderr
    expect_equal "messages of $job" "$(wc -l <stderr)" 1
    expect_equal "$job" "$(ranks_in job)" "[\"$job\",[0,1],[]]"
    [[ -s job/job.names ]] || fail "$job stored no names"
done <<'EOF'
slurm:12.3|SLURM_PROCID=@ SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=12 SLURM_STEP_ID=3
slurm:12.4|PMI_RANK=@ PMI_SIZE=2 SLURM_PROCID=@ SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=12 SLURM_STEP_ID=4
openmpi:77|OMPI_COMM_WORLD_RANK=@ OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=77 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=9
pmix:ns|PMIX_RANK=@ PMIX_NAMESPACE=ns
pals:a-b|PALS_RANKID=@ PALS_APID=a-b
flux:f2x|FLUX_TASK_RANK=@ FLUX_JOB_SIZE=2 FLUX_JOB_ID=f2x
EOF

# Intel MPI starts one proxy on each node through Slurm, whose numbers then count the nodes.
# under_proxies JOB VARIABLES: with @ standing for the node's number.
under_proxies() {
    for rank in 3 2 1 0; do
        # shellcheck disable=SC2086 # There are several variables.
        env PMI_RANK=$rank SLURM_JOB_ID=7 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=$((rank / 2)) \
            ${2//@/$((rank / 2))} prof-sample -q -o "job$1" true &
    done
    wait
    expect_equal "$2" "$(ranks_in "job$1")" "[\"slurm:$1\",[0,1,2,3],[]]"
}
under_proxies 7 'PMI_SIZE=4 SLURM_STEP_ID=0'
under_proxies 7 'PMI_SIZE=4 SLURM_STEP_ID=@'
under_proxies 7.1 SLURM_STEP_ID=1

# A batch script is no rank.
SLURM_PROCID=0 SLURM_JOB_ID=12 SLURM_NTASKS=8 prof-sample -q true
[[ -f prof-sample.prof ]] || fail 'a batch script was taken for a rank'
expect_status 125 prof-sample --ranks 0 true
expect_match stderr 'no rank of a job'
expect_status 125 env PMI_RANK=0 PMI_SIZE=2 prof-sample --ranks 5 true
expect_match stderr 'selects none'

# Without a job id, the ranks of an earlier and larger job still stay out.
start 5 'PMI_RANK=@ PMI_SIZE=5' -q true
# shellcheck disable=SC2016 # The rank's own shell expands these.
start 5 'PMI_RANK=@ PMI_SIZE=5' --ranks 1,3 sh -c 'grep -q prof-sample /proc/$$/maps && echo $PMI_RANK; true' >sampled 2>stderr
expect_equal 'ranks with the sampler in them' "$(sort sampled | paste -sd,)" 1,3
expect_match stderr 'recorded ranks 1,3 in prof-sample.job'
expect_equal 'the default recording' "$(ranks_in)" '["pmi:5",[1,3],[]]'
expect_equal 'the earlier job' "$(ranks_in prof-sample.job/rank-*.old)" '["pmi:5",[0,1,2,3,4],[]]'
