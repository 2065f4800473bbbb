/*
 * The C library's calls that SA_RESTART restarts, except once they have done part of their work or
 * where a socket has a timeout.
 */

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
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
    struct termios terminal = {0};
    SYSCALL(fstat, fd, &status);
    if (S_ISREG(status.st_mode))
        return status.st_size != 0 ? size : 0;
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES)
        return minor(status.st_rdev) <= LAST_MEMORY_STREAM ? size : 0;
    if (!S_ISCHR(status.st_mode) || SYSCALL(ioctl, fd, TCGETS, &terminal) != 0 ||
        terminal.c_lflag & ICANON)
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

static inline long write_whole(any_function *function, long arguments[ARGUMENT_COUNT])
{
    bool was_met = false;
    const long done = call_repeating(function, arguments, &was_met);
    return was_met ? finish(function, arguments, done, arguments[2]) : done;
}

static inline long read_whole(any_function *function, long arguments[ARGUMENT_COUNT])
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

#define TRANSFERS(name, whole)                                                                     \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return whole(NEXT_ANY(name), (long[]){ARGUMENTS});                                         \
    }

TRANSFERS(read, read_whole)
TRANSFERS(__read_chk, read_whole)
TRANSFERS(write, write_whole)
TRANSFERS(send, write_whole)
TRANSFERS(sendto, write_whole)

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

WRAPPER(writev)
{
    bool was_met = false;
    const long done = call_repeating(NEXT_ANY(writev), (long[]){ARGUMENTS}, &was_met);
    return was_met ? finish_vector(NEXT_ANY(write), a, (const struct iovec *)b, (int)c, done)
                   : done;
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
