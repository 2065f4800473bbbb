#!/usr/bin/env bash
# The activity of each kind of stack, and what is left of it once the runtimes' frames are folded.
# shellcheck source=tests/parallel/lib.sh
. "$SOURCE_DIR/tests/parallel/lib.sh"

while IFS='|' read -r stack expected shown; do
    echo "app;main;$stack 1" >one.folded
    expect_equal "$stack" "$(activity one.folded "$expected")" 100
    expect_equal "$stack, folded" "$(prof-sample fold one.folded)" "app;main;${shown:-$stack} 1"
    expect_equal "$stack, whole" "$(prof-sample fold --runtime-frames one.folded)" "$(cat one.folded)"
    prof-sample fold one.folded >again.folded
    expect_equal "$stack, read again" "$(activity again.folded "$expected")" 100
done <<'END'
solve;memcpy|compute
mpi_exchange_;kmp_search;create_mesh;accept_move|compute
solve;PMPI_Allreduce;ompi_coll_base_allreduce;opal_progress;sched_yield|MPI|solve;PMPI_Allreduce
pmpi_waitall_;PMPI_Waitall;malloc|MPI|pmpi_waitall_
GOMP_parallel;body;dot|compute|body;dot
GOMP_parallel;memset|compute|memset
GOMP_parallel;body;GOMP_barrier;gomp_team_barrier_wait_end;syscall|OpenMP waiting|body;[OpenMP waiting]
GOMP_barrier;gomp_barrier_handle_tasks;task|compute|task
__kmpc_fork_call;__kmp_join_call;__kmp_join_barrier;sched_yield|OpenMP waiting|[OpenMP waiting]
body;GOMP_task;gomp_malloc;malloc|OpenMP overhead|body;[OpenMP overhead]
body;__kmpc_critical;__kmp_yield|lock|body;[OpenMP lock]
___pthread_mutex_lock;__GI___lll_lock_wait|lock
__GI__IO_fwrite;_IO_new_file_xsputn;malloc|I/O
operator new;__GI___libc_malloc;__lll_lock_wait_private|allocation
cudaDeviceSynchronize;cuCtxSynchronize;sched_yield|GPU runtime|cudaDeviceSynchronize
[kernel time]|kernel
usleep;clock_nanosleep;[waiting]|sleep
solve;[waiting]|sleep
MPI_Recv;poll;[waiting]|MPI|MPI_Recv;[waiting]
gomp_thread_start;[thread tail]|not sampled|[thread tail]
END

printf 'app;%s\n' 'PMPI_Send;a 30' 'mpi_send_f08_;PMPI_Send 10' 'MPI_Barrier 20' 'solve 40' >calls.folded
expect_equal "by call" "$(prof-sample report --json --by activity calls.folded |
    jq -c '.activities[] | select(.name == "MPI") | [.self_percent, (.calls[] | .name, .self_percent)]')" \
    '[60,"MPI_Send",40,"MPI_Barrier",20]'
expect_equal "a filter on a folded frame" "$(prof-sample fold --focus a calls.folded)" 'app;PMPI_Send 30'

# The C library's real names.
cat >system.c <<'END'
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char bytes[1 << 20];
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct timespec soon = {time(NULL) + 1};
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; argv[1][0] == 'I' && i < 10000; i++)
        read(zeros, bytes, sizeof bytes);
    for (int i = 0; argv[1][0] == 'a' && i < 5000000; i++)
        malloc(16);
    if (argv[1][0] == 's')
        usleep(300000);
    soon.tv_sec++;
    return argv[1][0] == 'l' && pthread_mutex_lock(&lock) + pthread_mutex_timedlock(&lock, &soon) == 0;
}
END
# shellcheck disable=SC2086 # CC may hold a wrapper or flags.
$CC -w -fno-builtin -pthread -o system system.c
for name in I/O allocation sleep lock; do
    prof-sample -q -e wall -o run.prof ./system $name
    expect_equal "the first activity" "$(prof-sample report --json --by activity run.prof |
        jq -r '[.activities[].name | select(. != "kernel" and . != "not sampled")][0]')" $name
done

# A program's own names, without debug information.
echo 'int poll(void) { for (volatile int i = 0; i < 200000000; i++); return 0; }' >own.c
# shellcheck disable=SC2086
{
    $CC -w -shared -fPIC -o libmpi_utils.so -Dpoll=step own.c
    $CC -w -o own own.c -x c - -x none ./libmpi_utils.so <<<'int poll(void), step(void); int main(void) { return poll() + step(); }' -Dpoll=wait3
}
prof-sample -q -e cpu-time -o run.prof ./own
expect_between "its own functions" "$(activity run.prof compute --focus main)" 99 100
