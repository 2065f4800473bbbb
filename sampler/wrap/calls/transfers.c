/*
 * The C library's calls that SA_RESTART restarts, except once they have done part of their work or
 * where a socket has a timeout. They need a guard only if a source can signal from the kernel.
 */

#include <sys/socket.h>

#include "sampler/handler/signals/restart.h"
#include "sampler/wrap/guard/guarded.h"
#include "sampler/wrap/signals/masks.h"

enum {
    /* The kernel looks for signals between pages, and getrandom() promises this much. */
    WHOLE_READ = 4096,
    WHOLE_RANDOM = 256,
};

static struct sampled_thread *thread_at_risk(bool can_end_early)
{
    return can_end_early || process.has_socket_timeouts ? thread_signalled_in_kernel() : NULL;
}

#define TRANSFERS(name, can_end_early)                                                             \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        struct sampled_thread *thread = thread_at_risk(can_end_early);                             \
        return thread == NULL                                                                      \
                   ? NEXT_ANY(name)(ARGUMENTS)                                                     \
                   : call_guarded(thread, NEXT_ANY(name), (long[]){ARGUMENTS}, NO_MASK);           \
    }

/* Small writes are many, and seldom cut short. So one that was is finished, under a guard. */
static long write_whole(any_function *function, long arguments[ARGUMENT_COUNT])
{
    struct sampled_thread *thread = thread_at_risk(true);
    const long size = arguments[2];
    if (thread == NULL || size > WHOLE_READ || process.has_socket_timeouts)
        return call_guarded(thread, function, arguments, NO_MASK);
    sampled_at_return = false;
    const long written = call_guarded(NULL, function, arguments, NO_MASK);
    if (written <= 0 || written >= size || !sampled_at_return || thread->ran_program_handler)
        return written;
    const int saved_errno = errno;
    arguments[1] += written;
    arguments[2] -= written;
    const long rest = call_guarded(thread, function, arguments, NO_MASK);
    errno = saved_errno;
    return rest > 0 ? written + rest : written;
}

#define WRITES(name)                                                                               \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return write_whole(NEXT_ANY(name), (long[]){ARGUMENTS});                                   \
    }

/* What was read may be the signal that had this thread's counters suspended. */
#define READS(name)                                                                                \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        if (this_thread == NULL || !this_thread->is_suspended || is_sandboxed())                   \
            return call_guarded(thread_at_risk(c > WHOLE_READ), NEXT_ANY(name),                    \
                                (long[]){ARGUMENTS}, NO_MASK);                                     \
        const long result = NEXT_ANY(name)(ARGUMENTS);                                             \
        resume_sampling();                                                                         \
        return result;                                                                             \
    }

READS(read)
READS(__read_chk)
WRITES(write)
WRITES(send)
WRITES(sendto)

TRANSFERS(pread, c > WHOLE_READ)
TRANSFERS(pread64, c > WHOLE_READ)
TRANSFERS(__pread_chk, c > WHOLE_READ)
TRANSFERS(__pread64_chk, c > WHOLE_READ)
TRANSFERS(getrandom, b > WHOLE_RANDOM)
TRANSFERS(recv, d &MSG_WAITALL)
TRANSFERS(recvfrom, d &MSG_WAITALL)
TRANSFERS(__recv_chk, e &MSG_WAITALL)
TRANSFERS(__recvfrom_chk, e &MSG_WAITALL)
TRANSFERS(recvmsg, c &MSG_WAITALL)
TRANSFERS(recvmmsg, !(d & MSG_DONTWAIT))
TRANSFERS(sendmsg, !(c & MSG_DONTWAIT))
TRANSFERS(sendmmsg, !(d & MSG_DONTWAIT))
TRANSFERS(readv, true)
TRANSFERS(writev, true)
TRANSFERS(sendfile, true)
TRANSFERS(sendfile64, true)
TRANSFERS(splice, true)
TRANSFERS(copy_file_range, true)
TRANSFERS(fallocate, true)
TRANSFERS(fallocate64, true)
TRANSFERS(posix_fallocate, true)
TRANSFERS(posix_fallocate64, true)
TRANSFERS(ioctl, true)
TRANSFERS(tcdrain, true)
TRANSFERS(accept, false)
TRANSFERS(accept4, false)
TRANSFERS(connect, false)

WRAPPER(setsockopt)
{
    if ((int)b == SOL_SOCKET && ((int)c == SO_RCVTIMEO || (int)c == SO_SNDTIMEO))
        process.has_socket_timeouts = true;
    return NEXT_ANY(setsockopt)(ARGUMENTS);
}
