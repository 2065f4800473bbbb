#include "report/profile/roles.h"

#include <fnmatch.h>
#include <string.h>

#include "symbols/symbols.h"

struct rule {
    enum role_kind kind;
    enum activity activity;
    const char *patterns; /* As for a shell, with spaces between them. */
};

/* Of a file, without its directory. */
static const struct rule modules[] = {
    {ROLE_LIBRARY, ACTIVITY_MPI,
     "libmpi.so* libmpi-* libmpi_mpifh* libmpi_usempi* libmpi_cxx* libmpi_cray* libmpi_gnu* "
     "libmpi_intel* libmpi_ibm* libmpich* libmpifort* libmpicxx* libopen-pal* libopen-rte* "
     "mca_*.so libpmix*"},
    {ROLE_OPENMP, ACTIVITY_UNKNOWN, "libgomp* libomp.* libomp-* libomp5* libiomp5* libnvomp*"},
    {ROLE_LIBRARY, ACTIVITY_GPU,
     "libcuda.so* libcudart* libnvidia-* libamdhip64* libhsa-runtime* libze_loader* "
     "libze_intel_gpu*"},
    {ROLE_SYSTEM, ACTIVITY_ALLOCATION, "libjemalloc* libtcmalloc* libmimalloc* libtbbmalloc*"},
    {ROLE_HELPER, ACTIVITY_KERNEL, "[[]kernel]"},
    {ROLE_HELPER, ACTIVITY_COMPUTE, "[[]vdso] ld-linux* ld-2.*"},
};

/*
 * The first rule that matches counts. These hold in any file, for a runtime that is linked
 * statically and for folded stacks.
 */
static const struct rule runtime_functions[] = {
    {ROLE_LIBRARY, ACTIVITY_MPI,
     "MPI_[A-Z][a-z_]* PMPI_* pmpi_* tMPI_[ABGRSW]* tMPI_Event_wait tMPI_Spinlock_barrier_wait"},
    {ROLE_LIBRARY, ACTIVITY_GPU,
     "cudaDeviceSynchronize cudaStreamSynchronize cudaEventSynchronize cudaLaunchKernel* "
     "cudaMemcpy* cudaMalloc* cudaFree*"},
    {ROLE_OPENMP, ACTIVITY_LOCK,
     "GOMP_critical_* GOMP_atomic_* omp_set_*lock* gomp_set_*lock* gomp_mutex_lock* "
     "__kmpc_critical* __kmpc_set_*lock __kmpc_atomic_* __kmp_acquire_*"},
    {ROLE_OPENMP, ACTIVITY_OPENMP_WAITING,
     "GOMP_barrier* GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end GOMP_parallel_end "
     "GOMP_taskwait* GOMP_taskgroup_end GOMP_ordered_start GOMP_doacross*wait "
     "GOMP_single_copy_* gomp_*barrier_wait* gomp_ordered_sync gomp_sem_wait* __kmpc_barrier* "
     "__kmpc_cancel_barrier __kmpc_omp_taskwait* __kmpc_end_taskgroup __kmpc_ordered "
     "__kmpc_doacross_wait __kmpc_reduce* __kmpc_end_reduce __kmpc_copyprivate __kmp_*barrier* "
     "__kmp_wait* __kmp_suspend* __kmp_yield kmp_flag*::wait"},
    {ROLE_OPENMP, ACTIVITY_OPENMP_OVERHEAD,
     "GOMP_task GOMP_taskloop* GOMP_loop_* GOMP_sections_* GOMP_single_start gomp_iter_* "
     "gomp_team_start gomp_new_team gomp_barrier_handle_tasks __kmp_fork_call "
     "__kmp_invoke_task __kmpc_dispatch_* __kmpc_for_static_* __kmpc_omp_task* "
     "__kmpc_taskloop*"},
    {ROLE_OPENMP, ACTIVITY_UNKNOWN, "GOMP_* gomp_* __kmp_* __kmpc_*"},
};

/* These hold in the system's libraries, without the underscores and prefixes of their aliases. */
static const struct rule system_functions[] = {
    {ROLE_SYSTEM, ACTIVITY_LOCK,
     "pthread_mutex_*lock* pthread_rwlock_*lock* pthread_spin_*lock pthread_cond_* "
     "pthread_barrier_wait pthread_join pthread_*join_* sem_*wait* new_sem_wait* semop "
     "semtimedop lll_lock_wait* futex_* mtx_*lock cnd_*wait thrd_join sched_yield thrd_yield "
     "std::condition_variable::wait std::thread::join"},
    {ROLE_SYSTEM, ACTIVITY_ALLOCATION,
     "malloc malloc_consolidate malloc_trim calloc realloc reallocarray free cfree memalign "
     "posix_memalign aligned_alloc int_malloc "
     "int_free int_realloc mmap mmap64 munmap mremap madvise brk sbrk operator?new* "
     "operator?delete*"},
    {ROLE_SYSTEM, ACTIVITY_IO,
     "read readv pread* write writev pwrite* open open64 openat* close creat creat64 lseek* fsync "
     "fdatasync stat stat64 fstat* lstat* sendfile* splice copy_file_range unlink unlinkat rename "
     "renameat* "
     "mkdir mkdirat readdir* getdents* ftruncate* fallocate* send sendto sendmsg sendmmsg recv "
     "recvfrom recvmsg recvmmsg connect accept accept4 aio_* fread* fwrite* fgets* fputs* fputc "
     "fgetc "
     "getc putc puts putchar getline getdelim fflush* fopen* fclose fseek* printf* fprintf* "
     "vprintf* vfprintf vfprintf_chk isoc*_fscanf fscanf file_read file_write file_xsputn "
     "file_overflow file_underflow gfortran_st_* gfortran_transfer_* for_write_* for_read_* "
     "std::basic_filebuf::* std::__basic_file::*"},
    {ROLE_SYSTEM, ACTIVITY_SLEEP,
     "sleep usleep nanosleep clock_nanosleep thrd_sleep pause poll ppoll select pselect "
     "epoll_*wait* wait wait3 wait4 waitpid waitid sigwait* sigtimedwait sigsuspend"},
    {ROLE_HELPER, ACTIVITY_COMPUTE,
     "syscall* clock_gettime gettimeofday times getrusage tls_get_addr pthread_create* "
     "pthread_*specific pthread_*affinity_np sched_*affinity pthread_*cancel "
     "internal_syscall_cancel"},
};

static const struct rule system_modules[] = {
    {ROLE_SYSTEM, ACTIVITY_COMPUTE,
     "libc.so* libc-2.* libpthread* librt[.-]* libstdc++* libc++* libgfortran* libifcore*"},
};

static const char *const stand_ins[ACTIVITY_COUNT] = {
    [ACTIVITY_MPI] = "[MPI]",
    [ACTIVITY_OPENMP_WAITING] = "[OpenMP waiting]",
    [ACTIVITY_OPENMP_OVERHEAD] = "[OpenMP overhead]",
    [ACTIVITY_LOCK] = "[OpenMP lock]",
    [ACTIVITY_GPU] = "[GPU runtime]",
};

const char *roles_stand_in(enum activity activity)
{
    return stand_ins[activity];
}

struct pattern {
    const char *text;
    size_t plain_size; /* Of its start, up to any wildcard. */
    const struct rule *rule;
};

/* The patterns of some rules, in order, by their first byte. */
struct matcher {
    GStringChunk *texts;
    GArray *by_first[UINT8_MAX + 1];
};

static void matcher_init(struct matcher *matcher, const struct rule *rules, size_t count)
{
    *matcher = (struct matcher){.texts = g_string_chunk_new(1024)};
    for (const struct rule *rule = rules; rule < rules + count; rule++) {
        for (char *rest = g_string_chunk_insert(matcher->texts, rule->patterns), *text;
             (text = strsep(&rest, " ")) != NULL;) {
            const struct pattern pattern = {text, strcspn(text, "*?["), rule};
            GArray **list = &matcher->by_first[(uint8_t)text[0]];
            *list = g_array_append_val(*list ?: g_array_new(FALSE, FALSE, sizeof pattern), pattern);
        }
    }
}

static void matcher_clear(struct matcher *matcher)
{
    for (size_t i = 0; i < G_N_ELEMENTS(matcher->by_first); i++)
        g_clear_pointer(&matcher->by_first[i], g_array_unref);
    g_string_chunk_free(matcher->texts);
}

static const struct rule *match(const struct matcher *matcher, const char *name)
{
    const GArray *list = matcher->by_first[(uint8_t)name[0]];
    for (guint i = 0; list != NULL && i < list->len; i++) {
        const struct pattern *pattern = &g_array_index(list, struct pattern, i);
        if (strncmp(name, pattern->text, pattern->plain_size) == 0 &&
            fnmatch(pattern->text, name, 0) == 0)
            return pattern->rule;
    }
    return NULL;
}

/* As in __GI___libc_malloc and _IO_new_file_write. */
static const char *without_alias_prefixes(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_", "IO_", "new_file_"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        name += strspn(name, "_");
        if (g_str_has_prefix(name, prefixes[i]))
            name += i + 1 < G_N_ELEMENTS(prefixes) ? strlen(prefixes[i]) : strlen("new_");
    }
    return name;
}

struct matchers {
    struct matcher modules, system_modules, runtime_functions, system_functions;
    /* If not, as in a static program or folded stacks, only their names tell the system's
     * functions. */
    bool has_system_module;
};

static const char *file_of(const struct profile_function *function)
{
    const char *slash = strrchr(function->module, '/');
    return slash != NULL ? slash + 1 : function->module;
}

static struct role role_of(const struct matchers *matchers, const struct profile_function *function)
{
    if (function->kind == FUNCTION_REMAINDER)
        return (struct role){ROLE_PROGRAM,
                             function->marker == MARKER_KERNEL ? ACTIVITY_KERNEL : ACTIVITY_UNKNOWN,
                             false};
    if (function->kind != FUNCTION_CODE)
        return (struct role){function->marker == MARKER_WAITING ? ROLE_HELPER : ROLE_PROGRAM,
                             function->marker == MARKER_WAITING ? ACTIVITY_SLEEP : ACTIVITY_COMPUTE,
                             false};
    for (size_t i = 0; function->name[0] == '[' && i < ACTIVITY_COUNT; i++)
        if (g_strcmp0(function->name, stand_ins[i]) == 0)
            return (struct role){i == ACTIVITY_MPI || i == ACTIVITY_GPU ? ROLE_LIBRARY
                                                                        : ROLE_OPENMP,
                                 (uint8_t)i, true};

    const char *file = file_of(function);
    const bool is_anonymous = strstr(function->name, "+0x") != NULL;
    const char *entry = is_anonymous ? strstr(function->full_name, JUMPED_TO_FROM) : NULL;
    const struct rule *rule = match(&matchers->runtime_functions,
                                    entry != NULL ? entry + strlen(JUMPED_TO_FROM) : function->name)
                                  ?: match(&matchers->modules, file);
    const bool is_system = match(&matchers->system_modules, file) != NULL;
    if (rule == NULL && (is_system || (!matchers->has_system_module && *function->file == '\0')))
        rule = match(&matchers->system_functions, without_alias_prefixes(function->name));
    if (rule == NULL)
        return (struct role){ROLE_PROGRAM, ACTIVITY_COMPUTE, is_anonymous};
    return (struct role){(uint8_t)rule->kind, (uint8_t)rule->activity, is_anonymous};
}

struct role *roles_find(const struct profile_function *functions, uint32_t count)
{
    struct matchers matchers;
    matcher_init(&matchers.modules, modules, G_N_ELEMENTS(modules));
    matcher_init(&matchers.system_modules, system_modules, G_N_ELEMENTS(system_modules));
    matcher_init(&matchers.runtime_functions, runtime_functions, G_N_ELEMENTS(runtime_functions));
    matcher_init(&matchers.system_functions, system_functions, G_N_ELEMENTS(system_functions));
    matchers.has_system_module = false;
    for (uint32_t i = 0; i < count && !matchers.has_system_module; i++)
        matchers.has_system_module =
            match(&matchers.system_modules, file_of(&functions[i])) != NULL;
    struct role *roles = g_new(struct role, count);
    for (uint32_t i = 0; i < count; i++)
        roles[i] = role_of(&matchers, &functions[i]);
    matcher_clear(&matchers.modules);
    matcher_clear(&matchers.system_modules);
    matcher_clear(&matchers.runtime_functions);
    matcher_clear(&matchers.system_functions);
    return roles;
}
