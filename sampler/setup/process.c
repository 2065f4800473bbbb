#include "sampler/setup/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/setup/fork.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/openmp.h"
#include "sampler/setup/papi.h"
#include "sampler/setup/session.h"
#include "sampler/setup/status.h"
#include "sampler/setup/thread.h"

extern void *__libc_stack_end;

enum {
    UPDATE_ATTEMPTS = 100
};

static const char *library_path;
static struct session_token token;

/* One pass over the loader's list, under its lock. */
struct listing {
    size_t visited;
    bool is_whole;
};

static int note_module(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    static unsigned long long noted_unloads;
    struct listing *listing = argument;
    if (listing->visited++ == 0) {
        /* Until something is unloaded, only the end of the list is new. */
        if (info->dlpi_subs == noted_unloads && loader_note_new(mappings_note))
            return 1;
        noted_unloads = info->dlpi_subs;
        listing->is_whole = loader_note_new(NULL);
    }
    mappings_note(&(struct loaded_object){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr,
                                          info->dlpi_phnum});
    return 0;
}

void process_note_modules(void)
{
    /* If this gives up, the handler still finds each module that it meets. */
    for (int attempt = 0; attempt < UPDATE_ATTEMPTS; attempt++) {
        if (mappings_begin_update()) {
            struct listing listing = {0};
            dl_iterate_phdr(note_module, &listing);
            mappings_end_update(listing.is_whole);
            return;
        }
        SYSCALL(sched_yield);
    }
}

void process_note_known(enum known_module which, uint64_t address)
{
    process.known_modules[which] = unwind_frame_module(mappings_frame(address));
}

static bool is_traced(void)
{
    return !thread_status_has(process.pid, "TracerPid:\t0", true);
}

/*
 * SIGURG is ignored by default and passed on silently by debuggers. Only perf's sigtrap can signal
 * an event in the kernel safely, and it leaves no choice.
 */
static int choose_signal(void)
{
    bool counts_kernel = false;
    for (uint32_t event = 0; event < process.config.event_count; event++)
        counts_kernel |= process.config.events[event].source == SOURCE_PERF &&
                         process.config.events[event].includes_kernel;
    return counts_kernel && process.config.may_use_sigtrap && !is_traced() ? SIGTRAP : SIGURG;
}

static void find_main_stack(struct sampled_thread *thread)
{
    /* Whatever the limit, the kernel maps nothing else this close below the stack. */
    const rlim_t largest = (rlim_t)1 << 36;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    const uint64_t top = getauxval(AT_EXECFN);
    thread->stack.high = (uint64_t)__libc_stack_end + 2 * sizeof(uint64_t);
    thread->stack.low =
        top - (limit.rlim_cur < largest ? limit.rlim_cur : largest) + 2 * process.page_size;
}

static void start(struct moment own_since)
{
    Dl_info self;
    if (dladdr(&process, &self) == 0 || !environment_restore(environ, self.dli_fname, &token))
        return;
    /* Before glibc 2.34, threads are in a library of their own, which needs the C library. */
    void *libc = dlopen(__GLIBC_PREREQ(2, 34) ? LIBC_SO : LIBPTHREAD_SO, RTLD_LAZY | RTLD_NOLOAD);
    struct sampled_thread *thread = thread_allocate();
    if (libc == NULL || thread == NULL || !session_attach(&token))
        return;
    library_path = self.dli_fname;
    process.clock_gettime = dlsym(libc, "clock_gettime");
    process.sigaction = dlsym(libc, "sigaction");
    process.mutex_init = dlsym(libc, "pthread_mutex_init");
    process.mutex_trylock = dlsym(libc, "pthread_mutex_trylock");
    process.pid = (pid_t)SYSCALL(getpid);
    process.page_size = getauxval(AT_PAGESZ);

    if (!loader_finds_all())
        loader_set_state(dlsym(RTLD_DEFAULT, "_rtld_global"));
    process_note_modules();
    process_note_known(KNOWN_LIBC, (uint64_t)process.clock_gettime);
    process_note_known(KNOWN_LIBPTHREAD, (uint64_t)process.mutex_trylock);
    process_note_known(KNOWN_LOADER, _r_debug.r_brk);
    process_note_known(KNOWN_VDSO, getauxval(AT_SYSINFO_EHDR));
    process_note_known(KNOWN_SAMPLER, (uint64_t)start);
    if (process.shared->first_pid == 0)
        process.shared->first_pid = process.pid;
    papi_load(library_path, process.shared->first_pid == process.pid);
    const char *executable = (const char *)getauxval(AT_EXECFN);
    threads_initialise(basename(executable),
                       unwind_frame_module(mappings_frame(getauxval(AT_ENTRY))));
    follow_forks();
    /* A library tells of itself as it starts, but the program need not. */
    openmp_intercept(getauxval(AT_ENTRY));

    const int signal = choose_signal();
    process.sigaction(signal, NULL, &process.program_action);
    process.signal = signal;
    install_handler();
    find_main_stack(thread);
    thread->first_mask = change_mask(SIG_BLOCK, 0);
    thread_begin(thread, (struct thread_start){token.pid == process.pid ? token.accounted_ns : 0,
                                               own_since, .is_single_threaded = true});
}

bool process_start(void)
{
    /* Start-up is single-threaded. Until the C library has set itself up, it is too early. */
    static bool tried;
    if (!tried && environ != NULL) {
        tried = true;
        const int saved_errno = errno;
        const struct moment own_since = moment_now();
        wrap_resolve_all();
        start(own_since);
        errno = saved_errno;
    }
    return process.signal != 0 && !is_sandboxed_child;
}

const char *process_library_path(void)
{
    return launcher_is_reading() ? library_path : NULL;
}

struct session_token process_token(void)
{
    return (struct session_token){.segment = token.segment, .cookie = token.cookie};
}

__attribute__((constructor)) static void on_load(void)
{
    process_start();
}

/* Libraries that end after us are still sampled; this only gives the time so far its weight. */
__attribute__((destructor)) static void on_exit_begun(void)
{
    thread_account();
}
