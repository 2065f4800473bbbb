#include "src/record/session/pause.h"

#include <errno.h>

#include "base/error.h"

/* Ignored by default, so a mistyped pid kills nothing. */
enum {
    REQUEST_SIGNAL = SIGURG
};
enum {
    ASK_RESUME = 0x70730000,
    ASK_PAUSE,
    ANSWER
};
enum {
    ANSWER_SECONDS = 3
};

static void set_paused(struct pause_state *pause_state, bool paused, uint64_t now_ns)
{
    pause_state->paused_ns = pause_total_ns(pause_state, now_ns);
    pause_state->paused_since_ns = paused ? now_ns : 0;
    pause_state->published->paused = paused;
}

void pause_init(struct pause_state *pause_state, struct published_state *published, uint64_t now_ns,
                uint64_t delay_ns, uint64_t duration_ns)
{
    *pause_state = (struct pause_state){
        .published = published,
        .opens_at_ns = delay_ns != 0 ? now_ns + delay_ns : UINT64_MAX,
        .closes_at_ns = duration_ns != 0 ? now_ns + delay_ns + duration_ns : UINT64_MAX,
    };
    set_paused(pause_state, delay_ns != 0, now_ns);
}

uint64_t pause_advance(struct pause_state *pause_state, uint64_t now_ns)
{
    if (now_ns >= pause_state->opens_at_ns) {
        set_paused(pause_state, false, now_ns);
        pause_state->opens_at_ns = UINT64_MAX;
    }
    if (now_ns >= pause_state->closes_at_ns) {
        set_paused(pause_state, true, now_ns);
        pause_state->closes_at_ns = UINT64_MAX;
    }
    return MIN(pause_state->opens_at_ns, pause_state->closes_at_ns);
}

bool pause_handle_request(struct pause_state *pause_state, const siginfo_t *info, uint64_t now_ns)
{
    const int request = info->si_value.sival_int;
    if (info->si_signo != REQUEST_SIGNAL || info->si_code != SI_QUEUE ||
        (request != ASK_PAUSE && request != ASK_RESUME))
        return false;
    set_paused(pause_state, request == ASK_PAUSE, now_ns);
    if (info->si_pid > 0)
        sigqueue(info->si_pid, REQUEST_SIGNAL, (union sigval){.sival_int = ANSWER});
    return true;
}

uint64_t pause_total_ns(const struct pause_state *pause_state, uint64_t now_ns)
{
    const uint64_t since_ns = pause_state->paused_since_ns;
    return pause_state->paused_ns + (since_ns != 0 && now_ns > since_ns ? now_ns - since_ns : 0);
}

bool pause_request(pid_t pid, bool paused, GError **error)
{
    sigset_t answer;
    sigemptyset(&answer);
    sigaddset(&answer, REQUEST_SIGNAL);
    sigprocmask(SIG_BLOCK, &answer, NULL);
    const union sigval request = {.sival_int = paused ? ASK_PAUSE : ASK_RESUME};
    const bool sent = sigqueue(pid, REQUEST_SIGNAL, request) == 0;
    if (sent && sigtimedwait(&answer, NULL, &(struct timespec){.tv_sec = ANSWER_SECONDS}) > 0)
        return true;
    return fail(error,
                "no answer from process %d: %s.\n"
                "Give the pid of the prof-sample that is recording, not of its target.",
                pid, sent ? "it is stopped, or not recording" : g_strerror(errno));
}
