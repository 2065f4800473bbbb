/*
 * The C library's calls that SA_RESTART restarts, except once they have done part of their work or
 * where a socket has a timeout.
 */

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <termios.h>

#include "sampler/wrap/guard/guarded.h"
#include "sampler/wrap/signals/masks.h"

enum {
    MEMORY_DEVICES = 1,     /* The major number of /dev/zero and /dev/urandom, and */
    LAST_MEMORY_STREAM = 9, /* the last minor number of those that have no records. */
};

/* The part of `size` bytes that a read of `fd` would have waited for, without a signal. */
static long least_read(long fd, long size)
{
    struct stat status = {0};
    struct termios terminal = {0}; /* It starts as the kernel's does, and is longer. */
    SYSCALL(fstat, fd, &status);
    if (S_ISREG(status.st_mode))
        return status.st_size != 0 ? size : 0;
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES)
        return minor(status.st_rdev) <= LAST_MEMORY_STREAM ? size : 0;
    if (!S_ISCHR(status.st_mode) || SYSCALL(ioctl, fd, TCGETS, &terminal) != 0 ||
        terminal.c_lflag & ICANON || terminal.c_cc[VTIME] != 0)
        return 0;
    return terminal.c_cc[VMIN] < size ? terminal.c_cc[VMIN] : size;
}

/* Goes on with a call that takes a descriptor, a buffer and a size. Returns the bytes in all. */
static long finish(any_function *function, long arguments[ARGUMENT_COUNT], long done, long wanted)
{
    const int saved_errno = errno;
    const long start = arguments[1];
    for (bool may_go_on = true; may_go_on && done > 0 && done < wanted;) {
        arguments[1] = start + done;
        arguments[2] = wanted - done;
        const struct attempt attempt = attempt_begin();
        const long more = call_guarded(thread_to_guard(), function, arguments, NO_MASK);
        may_go_on = attempt_end(attempt) && (more > 0 || errno == EINTR);
        done += more > 0 ? more : 0;
    }
    errno = saved_errno;
    return done;
}

/*
 * After a write that our signal may have cut short: waits for room, as that would have. False if it
 * would have ended anyway. A second write could not tell, as it takes errors and signals
 * differently.
 */
static bool await_room(any_function *function, long fd)
{
    struct sampled_thread *thread = thread_signalled_in_kernel();
    struct stat status = {0};
    if (thread == NULL || SYSCALL(fstat, fd, &status) != 0 || S_ISREG(status.st_mode) ||
        SYSCALL(fcntl, fd, F_GETFL) & O_NONBLOCK)
        return false;
    struct timeval limit = {0};
    SYSCALL(getsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &limit, &(socklen_t){sizeof limit});
    struct timespec timeout = {limit.tv_sec, limit.tv_usec * 1000};
    struct pollfd awaited = {(int)fd, POLLOUT, 0};
    const void *outer_function = guard_begin(function);
    const long ready = SYSCALL(ppoll, &awaited, 1, timerisset(&limit) ? &timeout : NULL, NULL, 0);
    guard_end(thread, outer_function);
    return ready == 1 && awaited.revents == POLLOUT;
}

/* A write that is small, or may not wait, is seldom cut short and goes without a guard. */
__attribute__((always_inline)) static inline long
write_whole(any_function *function, long arguments[ARGUMENT_COUNT], bool may_wait)
{
    struct sampled_thread *thread =
        may_wait && arguments[2] > PIPE_BUF ? thread_signalled_in_kernel() : NULL;
    if (thread != NULL)
        return call_guarded(thread, function, arguments, NO_MASK);
    bool was_met = false;
    const long done = call_repeating(function, arguments, &was_met);
    return was_met && may_wait && done > 0 && done < arguments[2] &&
                   await_room(function, arguments[0])
               ? finish(function, arguments, done, arguments[2])
               : done;
}

__attribute__((always_inline)) static inline long read_whole(any_function *function,
                                                             long arguments[ARGUMENT_COUNT])
{
    bool was_met = false;
    long done = call_repeating(function, arguments, &was_met);
    if (was_met && done > 0 && done < arguments[2])
        done = finish(function, arguments, done, least_read(arguments[0], arguments[2]));
    /* What was read may be the signal that had this thread's counters suspended. */
    if (this_thread != NULL && this_thread->is_suspended && !is_sandboxed())
        resume_sampling();
    return done;
}

#define READS(name)                                                                                \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return read_whole(NEXT_ANY(name), (long[]){ARGUMENTS});                                    \
    }

#define SENDS(name)                                                                                \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return write_whole(NEXT_ANY(name), (long[]){ARGUMENTS}, !(d & MSG_DONTWAIT));              \
    }

READS(read)
READS(__read_chk)
SENDS(send)
SENDS(sendto)

WRAPPER(write)
{
    return write_whole(NEXT_ANY(write), (long[]){ARGUMENTS}, true);
}

/* As finish(), for a call that takes a vector. `plain` is its counterpart for a single buffer. */
static long finish_vector(any_function *plain, long fd, const struct iovec *parts, int count,
                          long done)
{
    long before = 0;
    for (int i = 0; i < count && before <= done; before += (long)parts[i++].iov_len) {
        /* finish() needs a start, so the buffer is taken to begin where the whole transfer did. */
        long arguments[ARGUMENT_COUNT] = {fd, (long)parts[i].iov_base - before};
        done = finish(plain, arguments, done, before + (long)parts[i].iov_len);
    }
    return done;
}

WRAPPER(readv)
{
    bool was_met = false;
    const long done = call_repeating(NEXT_ANY(readv), (long[]){ARGUMENTS}, &was_met);
    return was_met && least_read(a, LONG_MAX) == LONG_MAX
               ? finish_vector(NEXT_ANY(read), a, (const struct iovec *)b, (int)c, done)
               : done;
}

REPEATS(ioctl)
REPEATS(accept)
REPEATS(accept4)

/* The rest cannot be finished once cut short, or take long enough for a guard not to matter. */
#define GUARDED_IF(name, can_end_short)                                                            \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        struct sampled_thread *thread = (can_end_short) ? thread_signalled_in_kernel() : NULL;     \
        return thread != NULL                                                                      \
                   ? call_guarded(thread, NEXT_ANY(name), (long[]){ARGUMENTS}, NO_MASK)            \
                   : call_repeating(NEXT_ANY(name), (long[]){ARGUMENTS}, &(bool){false});          \
    }

enum {
    WHOLE_RANDOM = 256, /* What getrandom() promises. */
    ONE_PAGE = 4096,    /* The kernel looks for signals between pages. */
};

GUARDED_IF(getrandom, b > WHOLE_RANDOM)
GUARDED_IF(recv, d &MSG_WAITALL)
GUARDED_IF(recvfrom, d &MSG_WAITALL)
GUARDED_IF(__recv_chk, e &MSG_WAITALL)
GUARDED_IF(__recvfrom_chk, e &MSG_WAITALL)
GUARDED_IF(recvmsg, c &MSG_WAITALL)
GUARDED_IF(recvmmsg, !(d & MSG_DONTWAIT))
GUARDED_IF(sendmsg, !(c & MSG_DONTWAIT))
GUARDED_IF(sendmmsg, !(d & MSG_DONTWAIT))
GUARDED_IF(pread, c > ONE_PAGE)
GUARDED_IF(pread64, c > ONE_PAGE)
GUARDED_IF(__pread_chk, c > ONE_PAGE)
GUARDED_IF(__pread64_chk, c > ONE_PAGE)
GUARDED_IF(writev, true)
GUARDED_IF(preadv, true)
GUARDED_IF(preadv64, true)
GUARDED_IF(preadv2, true)
GUARDED_IF(preadv64v2, true)
GUARDED_IF(pwritev2, true)
GUARDED_IF(pwritev64v2, true)
GUARDED_IF(sendfile, true)
GUARDED_IF(sendfile64, true)
GUARDED_IF(splice, true)
GUARDED_IF(copy_file_range, true)
GUARDED_IF(fallocate, true)
GUARDED_IF(fallocate64, true)
GUARDED_IF(posix_fallocate, true)
GUARDED_IF(posix_fallocate64, true)
GUARDED_IF(tcdrain, true)
GUARDED_IF(connect, true)
