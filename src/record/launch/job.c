#include "src/record/launch/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/message.h"
#include "base/proc.h"
#include "base/text.h"
#include "format/directory.h"
#include "format/recording_file.h"
#include "report/profile/filter.h"
#include "report/summary/summary.h"
#include "symbols/renaming.h"

/* Empty files. The rank that creates one looks up the names; O_EXCL is atomic even over NFS. */
static const char last_claim[] = ".named", early_claim[] = ".named-early";

enum {
    OPTION_RANKS = 0x1100,
    /* A rank with no file this long after our start is taken to write elsewhere, or not at all. */
    START_GRACE_US = 2 * G_USEC_PER_SEC,
    POLL_US = 20 * 1000,
    MAX_UNCOUNTED_RANKS = 1 << 20,
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    if (key != OPTION_RANKS)
        return ARGP_ERR_UNKNOWN;
    g_autoptr(GError) error = NULL;
    if (!filter_check_ranks(argument, &error))
        argp_error(state, "%s", error->message);
    ((struct job *)state->input)->sampled_ranks = argument;
    return 0;
}

const struct argp job_argp = {
    .options =
        (const struct argp_option[]){{"ranks", OPTION_RANKS, "LIST", 0,
                                      "Under mpirun or srun, sample only these: 0,4-7 or 0-:16", 0},
                                     {0}},
    .parser = parse_option,
};

static bool is_sampled(const struct job *job, uint32_t rank)
{
    return (job->rank.count == 0 || rank < job->rank.count) &&
           (job->sampled_ranks == NULL || filter_has_rank(job->sampled_ranks, rank));
}

static char *path_of(const struct job *job, const char *name)
{
    return g_build_filename(job->directory, name, NULL);
}

/*
 * Every rank does this at once. That is safe, since only a recording is renamed to *.old, never the
 * directory that another rank has just made.
 */
static bool make_directory(const char *path, GError **error)
{
    if (is_recording_file(path))
        recording_file_move_to_old(path, NULL);
    if (g_mkdir_with_parents(path, 0777) == 0)
        return true;
    return fail(error,
                "cannot make the directory %s for the job's recordings: %s\n"
                "Name another with -o DIRECTORY.",
                path, g_strerror(errno));
}

/* A size that was taken from a scheduler may count only the nodes. */
static bool is_rank_beyond_count(const struct job *job, uint32_t rank, const char *path)
{
    struct recording_peek peek;
    if (job->rank.count == 0 || rank < job->rank.count || !directory_peek(path, &peek))
        return false;
    g_autofree char *its_job = peek.job;
    return strcmp(its_job, job->rank.job) == 0;
}

/* Each rank moves its own earlier file. The leader moves those that no rank of this job will. */
static void move_earlier_job(const struct job *job)
{
    const char *const claims[] = {last_claim, early_claim};
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++) {
        g_autofree char *path = path_of(job, claims[i]);
        unlink(path);
    }
    g_autoptr(GDir) listing = g_dir_open(job->directory, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;) {
        uint32_t rank;
        g_autofree char *path = path_of(job, name);
        if ((directory_parse_rank(name, &rank)
                 ? !is_sampled(job, rank) && !is_rank_beyond_count(job, rank, path)
                 : strcmp(name, SHARED_NAMES_FILE) == 0) &&
            is_recording_file(path))
            recording_file_move_to_old(path, NULL);
    }
}

/*
 * MPICH ends an aborted job with SIGKILL to each rank's process group. The watchdog is outside that
 * group, and sleeps on the socket `leader`. A byte there dismisses it. If the socket closes without
 * one, the names may be missing, so it stores them.
 */
static _Noreturn void run_naming_watchdog(const char *directory, int leader)
{
    setsid();
    dup2(leader, STDIN_FILENO);
    /* A launcher waits for the end of a rank's output, and of its other connections. */
    proc_close_from(STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    char byte;
    if (read(STDIN_FILENO, &byte, 1) == 0)
        recording_name_directory(directory, NULL);
    _exit(EXIT_SUCCESS);
}

/* Forks twice, so that the watchdog is no child for the run to wait for. */
static void start_naming_watchdog(struct job *job)
{
    int ends[2];
    /* A container's first process would adopt the watchdog, and kills it by ending. */
    if (getpid() == 1 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    const pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        if (fork() == 0)
            run_naming_watchdog(job->directory, ends[0]);
        _exit(EXIT_SUCCESS);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    close(ends[0]);
    /* If a standard stream is closed, the socket must not take its number. */
    job->naming_watchdog = fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[1]);
}

bool job_prepare(struct job *job, const char *output, GError **error)
{
    job->naming_watchdog = -1;
    job->is_rank = rank_detect(&job->rank);
    if (!job->is_rank) {
        job->path = g_strdup(output != NULL ? output : DEFAULT_RECORDING);
        return job->sampled_ranks == NULL ||
               fail(error,
                    "--ranks was given, but this is no rank of a job\n"
                    "Put prof-sample after the launcher: mpirun -n 4 prof-sample --ranks 0 ./app");
    }
    const uint32_t limit = job->rank.count > 0 ? job->rank.count : MAX_UNCOUNTED_RANKS;
    uint32_t leader = 0;
    while (leader < limit && !is_sampled(job, leader))
        leader++;
    if (leader == limit)
        return fail(error,
                    "--ranks %s selects none of this job's ranks\nThey are numbered from 0 to %u.",
                    job->sampled_ranks, limit - 1);
    job->is_leader = job->rank.number == leader;
    job->is_untouched = !is_sampled(job, job->rank.number);
    job->start_us = g_get_monotonic_time();
    if (job->is_untouched || g_strcmp0(output, "/dev/null") == 0) {
        job->path = g_strdup(output);
        return true;
    }
    job->directory = output != NULL ? output : DEFAULT_JOB_DIRECTORY;
    job->path = directory_rank_path(job->directory, job->rank.number);
    if (!make_directory(job->directory, error))
        return false;
    if (job->is_leader) {
        move_earlier_job(job);
        start_naming_watchdog(job);
    }
    return true;
}

struct writer *job_open_writer(const struct job *job, struct recording_run run, GError **error)
{
    run.job = job->rank.job;
    run.rank = job->rank.number;
    run.rank_count = job->rank.count;
    struct writer *writer = writer_open(job->path, &run, error);
    if (writer != NULL && job->is_rank && job->sampled_ranks != NULL)
        writer_set_metadata(writer, SAMPLED_RANKS_KEY, job->sampled_ranks);
    return writer;
}

/* If the job's launcher does not give the number, the highest rank that has a file does. */
static uint32_t count_ranks(const struct job *job)
{
    if (job->rank.count > 0)
        return job->rank.count;
    uint32_t count = 0, rank;
    g_autoptr(GDir) listing = g_dir_open(job->directory, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
        if (directory_parse_rank(name, &rank) && rank < MAX_UNCOUNTED_RANKS)
            count = MAX(count, rank + 1);
    return count;
}

/* Whether the rank's recording is unfinished. Early in the job, waits for its file to appear. */
static bool is_running(const struct job *job, uint32_t rank)
{
    g_autofree char *path = directory_rank_path(job->directory, rank);
    for (;; g_usleep(POLL_US)) {
        struct recording_peek peek;
        directory_peek(path, &peek);
        g_autofree char *its_job = peek.job;
        if (g_strcmp0(its_job, job->rank.job) == 0)
            return !peek.is_complete;
        if (g_get_monotonic_time() - job->start_us > START_GRACE_US)
            return false;
    }
}

/* Each rank starts with its neighbour and stops at the first that still runs, so most stop soon. */
static bool is_last(const struct job *job)
{
    enum {
        RANKS_PER_CHECK = 8
    };
    g_autofree char *claim = path_of(job, last_claim);
    const uint32_t count = count_ranks(job);
    for (uint32_t step = 1; step < count; step++) {
        const uint32_t rank = (job->rank.number + step) % count;
        if (is_sampled(job, rank) &&
            (is_running(job, rank) || (step % RANKS_PER_CHECK == 0 && access(claim, F_OK) == 0)))
            return false;
    }
    return true;
}

static bool take_claim(const struct job *job, const char *name)
{
    g_autofree char *path = path_of(job, name);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd >= 0 && close(fd) == 0;
}

static void say_what_next(const struct job *job)
{
    g_autofree char *program = text_own_command();
    g_autofree char *argument = summary_path_argument(job->directory);
    g_autofree char *ranks = job->sampled_ranks != NULL
                                 ? g_strconcat("ranks ", job->sampled_ranks, NULL)
                             : job->rank.count > 1 ? g_strdup_printf("%u ranks", job->rank.count)
                                                   : g_strdup("the job");
    print_message("recorded %s in %s; next: %s report%s", ranks, job->directory, program, argument);
}

void job_finish(const struct job *job, int wait_status, bool is_quiet)
{
    if (job->directory == NULL)
        return;
    g_autoptr(GError) error = NULL;
    if (is_last(job) ? take_claim(job, last_claim)
                     : wait_status != 0 && take_claim(job, early_claim))
        recording_name_directory(job->directory, &error);
    /* After a failure, the rank that took on the naming may be killed before it is done. */
    g_autofree char *names = path_of(job, SHARED_NAMES_FILE);
    if (job->naming_watchdog >= 0 && (wait_status == 0 || access(names, F_OK) == 0))
        send(job->naming_watchdog, "", 1, MSG_NOSIGNAL);
    if (error != NULL)
        print_message("the job's names were not stored, so do not rebuild before you report: %s",
                      error->message);
    if (job->is_leader && !is_quiet)
        say_what_next(job);
}
