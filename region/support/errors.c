#include "region/support/errors.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "region/prof-sample.h"
#include "region/shared/timer.h"

static _Atomic uint64_t mistake_count;
static atomic_uint sorts_reported;

bool note_mistake(enum mistake mistake)
{
    mistake_count++;
    return (atomic_fetch_or(&sorts_reported, 1U << mistake) & (1U << mistake)) == 0;
}

uint64_t prof_mistake_count(void)
{
    return mistake_count;
}

size_t copy_printable(char *copy, size_t size, const char *text)
{
    size_t length = 0;
    bool in_c1 = false;
    for (const unsigned char *at = (const unsigned char *)text; *at && length + 5 <= size; at++) {
        /* U+0080 to U+009F, two bytes in UTF-8, are control characters to a terminal too. */
        const bool starts_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (*at < ' ' || *at == 0x7f || starts_c1 || in_c1)
            length += (size_t)snprintf(copy + length, 5, "\\x%02x", *at);
        else
            copy[length++] = (char)*at;
        in_c1 = starts_c1;
    }
    copy[length] = '\0';
    return length;
}

/* A reader of stderr that has gone away must not kill the program on our account. */
static void write_without_sigpipe(const char *line, size_t length)
{
    sigset_t pipe_only;
    sigset_t before;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    if (write(STDERR_FILENO, line, length) < 0 && errno == EPIPE && !sigismember(&before, SIGPIPE))
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void say(const char *format, ...)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    char message[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    static const char ending[] = " (reported once)\n";
    char line[1024] = "prof-sample: ";
    size_t length = strlen(line);
    length += copy_printable(line + length, sizeof line - length - sizeof ending, message);
    memcpy(line + length, ending, sizeof ending);
    write_without_sigpipe(line, length + sizeof ending - 1);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void check_length(const char *text)
{
    if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT)
        COMPLAIN(MISTAKE_TOO_LONG, "\"%.60s...\" is cut to the limit of %d bytes", text, MAX_TEXT);
}

/*
 * Holds each thread's last error. A thread-local buffer would use up the little static TLS that
 * glibc reserves for libraries loaded by dlopen().
 */
static pthread_key_t error_key;
static bool has_error_key;

static void create_error_key(void)
{
    has_error_key = pthread_key_create(&error_key, free) == 0;
}

static bool find_error_key(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_error_key);
    return has_error_key;
}

int set_error(int code, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    va_end(arguments);
    if (find_error_key()) {
        char *earlier = pthread_getspecific(error_key);
        if (pthread_setspecific(error_key, message) == 0)
            message = earlier;
    }
    free(message);
    errno = code;
    return -1;
}

int set_no_memory(void)
{
    return set_error(ENOMEM, "out of memory");
}

int set_null_argument(const char *function)
{
    return set_error(EINVAL, "%s() was given NULL", function);
}

const char *prof_error(void)
{
    const char *message = find_error_key() ? pthread_getspecific(error_key) : NULL;
    return message != NULL ? message : "";
}
