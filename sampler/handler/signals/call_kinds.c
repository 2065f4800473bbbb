#include "sampler/handler/signals/call_kinds.h"

#include <linux/futex.h>
#include <stddef.h>

#include "base/handler/call_numbers.h"

static bool is_among(long number, const short *calls, size_t count)
{
    bool is = false;
    for (size_t i = 0; i < count; i++)
        is |= number == calls[i];
    return is;
}

bool is_restartable_call(long number)
{
    static const short CALLS[] = {
        SYS_read,     SYS_readv,     SYS_write,        SYS_writev,          SYS_ioctl,
        SYS_openat,   SYS_wait4,     SYS_waitid,       SYS_accept,          SYS_accept4,
        SYS_connect,  SYS_recvfrom,  SYS_recvmsg,      SYS_recvmmsg,        SYS_sendto,
        SYS_sendmsg,  SYS_sendmmsg,  SYS_flock,        SYS_fcntl,           SYS_splice,
        SYS_sendfile, SYS_getrandom, SYS_mq_timedsend, SYS_mq_timedreceive,
    };
    return is_among(number, CALLS, sizeof CALLS / sizeof *CALLS);
}

bool is_wait_call(long number)
{
    static const short CALLS[] = {
#ifdef SYS_poll
        SYS_poll,         SYS_select,          SYS_epoll_wait,     SYS_pause,
#endif
        SYS_ppoll,        SYS_pselect6,        SYS_epoll_pwait,    SYS_epoll_pwait2,
        SYS_nanosleep,    SYS_clock_nanosleep, SYS_rt_sigsuspend,  SYS_rt_sigtimedwait,
        SYS_io_getevents, SYS_io_pgetevents,   SYS_io_uring_enter, SYS_semop,
        SYS_semtimedop,   SYS_msgrcv,          SYS_msgsnd,
    };
    return is_among(number, CALLS, sizeof CALLS / sizeof *CALLS);
}

bool is_futex_wait(long long operation)
{
    const long long command = operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
}
