/* Programs that are interrupted inside the loader, an unwinder or the allocator. */

#include "target.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/lib-names.h>
#include <link.h>

typedef void entry_point(void (*callback)(void));

/* The names are bare: only this binary's RUNPATH finds them. */
static void *load(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    CHECK(library != NULL);
    return library;
}

static void enter(void *library, void (*callback)(void))
{
    entry_point *entry = (entry_point *)dlsym(library, "enter");
    CHECK(entry != NULL);
    entry(callback);
}

FRAME static void moment(void)
{
    spin(2000);
}

FRAME static void *load_and_unload(void *index)
{
    FOR_CPU_MS (STORM_MS) {
        void *library = load((size_t)index % 2 ? "sampler-first.so" : "sampler-second.so");
        enter(library, moment);
        CHECK(dlclose(library) == 0);
    }
    meet_a_tick();
    work();
    return NULL;
}

PROGRAM(in_dlopen)
{
    CHECK(dlerror() == NULL);
    in_threads(2, load_and_unload);
}

static int work_under_lock(struct dl_phdr_info *info, size_t size, void *unused)
{
    work();
    return 1;
}

static int wait_under_lock(struct dl_phdr_info *info, size_t size, void *unused)
{
    in_threads(1, just_work);
    return 1;
}

PROGRAM(holds_loader_lock)
{
    dl_iterate_phdr(work_under_lock, NULL);
    dl_iterate_phdr(wait_under_lock, NULL);
}

PROGRAM(reuses_address)
{
    void *libdl = dlopen(LIBDL_SO, RTLD_NOW), *first = load("sampler-first.so");
    const void *const address = dlsym(first, "enter");
    enter(first, work);
    /* Only the handler can find the silent one, and it gets there once it has the rules of work().
     */
    if (argument != NULL)
        usleep(200000);
    /* With the argument, nothing tells the sampler of either change. */
    (argument != NULL ? (__typeof__(dlclose) *)dlsym(libdl, "dlclose") : dlclose)(first);
    void *second = load(argument != NULL ? "sampler-silent.so" : "sampler-second.so");
    CHECK(labs((const char *)dlsym(second, "enter") - (const char *)address) < 4096);
    enter(second, work);
    dlclose(second);
}

PROGRAM(in_namespace)
{
    void *library = dlmopen(LM_ID_NEWLM, "sampler-first.so", RTLD_NOW);
    CHECK(library != NULL);
    enter(library, work);
    enter(library, work);
}

FRAME static void *unwind_often(void *thrower)
{
    int (*throw_and_catch)(int) = (int (*)(int))thrower;
    void *frames[64];
    FOR_CPU_MS (WORK_MS) {
        for (int i = 0; i < 10; i++)
            CHECK(throw_and_catch(8) == 1 && backtrace(frames, 64) >= 3);
    }
    return NULL;
}

PROGRAM(in_throw_and_backtrace)
{
    void *thrower = dlsym(load("sampler-throw.so"), "throw_and_catch");
    const pthread_t other = start_thread(unwind_often, thrower, 0);
    unwind_often(thrower);
    pthread_join(other, NULL);
}

FRAME static void *allocate_often(void *unused)
{
    FOR_CPU_MS (WORK_MS / 4.0) {
        for (size_t size = 1; size < 4000; size++) {
            void *volatile block = malloc(size);
            free(block);
        }
    }
    return NULL;
}

PROGRAM(in_malloc)
{
    in_threads(8, allocate_often);
}
