#!/bin/bash
# Each exported name changes the target, and each imported one may be unsafe in a signal handler.
# shellcheck source=tests/support/lib.sh
. "$SOURCE_DIR/tests/support/lib.sh"
need nm

sorted() {
    xargs -n1 | LC_ALL=C sort -u
}

symbols() {
    nm --portability "$@" | awk '!/:$/ { print $1 }'
}

exports() {
    symbols -D --defined-only "$BUILD_DIR/.libs/$1" | sed -E 's/@GLIBC_2.(2.5|17)$/@FIRST/' | sorted
}

diff <(exports libprof-sample-preload.so) <(sorted <<'END'
prof_sample_hooks_v1 __gmon_start__ dlclose
pthread_create pthread_setname_np thrd_create _exit _Exit ptrace syscall
execl execle execlp execv execve execvp execvpe fexecve
posix_spawn posix_spawnp popen system
sigaction __sigaction signal bsd_signal ssignal sysv_signal __sysv_signal
sigset sigignore sigaltstack
pthread_sigmask sigprocmask sigblock sigsetmask sighold sigrelse
sigsuspend sigtimedwait sigwait sigwaitinfo
GLIBC_2.2.5 GLIBC_2.17 GLIBC_2.30 GLIBC_2.34 GLIBC_2.35 pthread_kill@@GLIBC_2.34 pthread_kill@FIRST
_Fork@GLIBC_2.34 execveat@GLIBC_2.34 epoll_pwait2@GLIBC_2.35
sem_clockwait@GLIBC_2.30 sem_clockwait@GLIBC_2.34
raise siginterrupt signalfd prctl mlockall setuid seteuid setreuid setresuid
poll __poll_chk ppoll __ppoll_chk select pselect epoll_wait epoll_pwait
sleep usleep nanosleep clock_nanosleep thrd_sleep pause sem_timedwait
semop semtimedop msgrcv msgsnd aio_suspend aio_suspend64
read __read_chk pread pread64 __pread_chk __pread64_chk readv write writev getrandom
recv __recv_chk recvfrom __recvfrom_chk recvmsg recvmmsg send sendto sendmsg sendmmsg
sendfile sendfile64 splice copy_file_range fallocate fallocate64 posix_fallocate posix_fallocate64
preadv preadv64 preadv2 preadv64v2 pwritev2 pwritev64v2 ioctl tcdrain accept accept4 connect
LIBURING_2.0 LIBURING_2.2 LIBURING_2.3 LIBURING_2.8 LIBURING_2.9
__io_uring_get_cqe@LIBURING_2.0 __io_uring_sqring_wait@LIBURING_2.0 io_uring_submit@LIBURING_2.0
io_uring_submit_and_wait@LIBURING_2.0 io_uring_wait_cqe_timeout@LIBURING_2.0
io_uring_wait_cqes@LIBURING_2.0 io_uring_submit_and_wait_timeout@LIBURING_2.2
io_uring_enter@LIBURING_2.3 io_uring_enter2@LIBURING_2.3
io_uring_submit_and_wait_min_timeout@LIBURING_2.8 io_uring_wait_cqes_min_timeout@LIBURING_2.8
io_uring_submit_and_wait_reg@LIBURING_2.9
END
) || fail "the sampler's exported names have changed"

# Any other library, an unwinder above all, could take over the target's symbols.
objdump -p "$BUILD_DIR/.libs/libprof-sample-preload.so" >headers
needed=$(awk '$1 == "NEEDED" && $2 !~ /^(ld-|libdl|libpthread)/ { print $2 }' headers)
expect_equal "libraries needed" "$needed" libc.so.6
expect_match headers '^ +(FLAGS|BIND_NOW) '

# Those let through are the compiler's.
handler=$BUILD_DIR/.libs/libhandler.a
imports=$(LC_ALL=C comm -23 <(symbols --undefined-only "$handler" | sorted) \
    <({
        symbols --defined-only "$handler"
        echo _GLOBAL_OFFSET_TABLE_ __stack_chk_fail __stack_chk_guard
    } | sorted) | grep -v '^__aarch64_' | xargs)
expect_equal "the handler's imports" "$imports" "__clone __errno_location _dl_find_object _r_debug"
