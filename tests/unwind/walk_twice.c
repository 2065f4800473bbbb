/*
 * walk_twice LIBRARY SECONDS: samples the library's run_workload(), and walks each stack twice:
 * by the unwind tables, and with those of every module taken away. Prints how many stacks there
 * were, and the percentages that came out right, and wrong but unmarked.
 */

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

#include "unwind/learn/learn.h"

enum {
    MOST_MODULES = 64,
    MOST_SAMPLES = 20000,
    LARGEST_COPY = 64 << 10,
    PERIOD_US = 200,
};

static struct sample {
    struct unwind_registers registers;
    uint64_t address, size;
    const char *copy;
} samples[MOST_SAMPLES];
static volatile size_t sample_count;
static char *copies, *stack_top;

static struct module {
    struct unwind_mapping mapping;
    const char *path;
    struct image *with_tables, *without_tables;
} modules[MOST_MODULES];
static uint32_t module_count = 1;

static void take_sample(int number G_GNUC_UNUSED, siginfo_t *info G_GNUC_UNUSED, void *context)
{
    struct sample *sample = &samples[sample_count];
    if (sample_count == MOST_SAMPLES)
        return;
    arch_read_context(context, sample->registers.value);
    unwind_start(&sample->registers);
    sample->address = (sample->registers.value[REGISTER_SP] - ARCH_RED_ZONE) & -8UL;
    sample->size = MIN((uint64_t)stack_top - sample->address, LARGEST_COPY);
    sample->copy = memcpy(copies, (const void *)sample->address, sample->size);
    copies += sample->size;
    sample_count++;
}

static int add_module(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED,
                      void *unused G_GNUC_UNUSED)
{
    const char *path = info->dlpi_name[0] != '\0' ? info->dlpi_name : "/proc/self/exe";
    const struct elf_file *file =
        strchr(path, '/') != NULL ? elf_file_open(path, -1) : elf_file_open_vdso();
    if (file == NULL || module_count == MOST_MODULES)
        return 0;
    struct module *module = &modules[module_count];
    *module = (struct module){.path = path, image_new(file), image_new(file)};
    module->without_tables->function_count = 0;
    module->mapping = (struct unwind_mapping){info->dlpi_addr + module->with_tables->code_start,
                                              info->dlpi_addr + module->with_tables->code_end,
                                              info->dlpi_addr, module_count++};
    return 0;
}

static bool find_mapping(struct unwind_walk *walk G_GNUC_UNUSED, uint64_t address,
                         struct unwind_mapping *found)
{
    for (uint32_t i = 1; i < module_count; i++) {
        *found = modules[i].mapping;
        if (address >= found->start && address < found->end)
            return true;
    }
    return false;
}

static enum code_access read_code(struct unwind_walk *walk, uint64_t address, void *bytes,
                                  size_t size)
{
    struct unwind_mapping mapping;
    return find_mapping(walk, address, &mapping) && image_read(modules[mapping.module].with_tables,
                                                               address - mapping.bias, bytes, size)
               ? CODE_READ
               : CODE_ABSENT;
}

static const struct image *image_of(uint32_t module, void *has_tables)
{
    return module >= module_count ? NULL
           : has_tables != NULL   ? modules[module].with_tables
                                  : modules[module].without_tables;
}

struct result {
    unwind_frame frames[UNWIND_MAX_DEPTH];
    uint32_t depth;
    bool is_whole;
};

static void walk_sample(struct learner *learner, const struct sample *sample, struct result *result)
{
    struct unwind_walk walk = {sample->registers,
                               sample->address,
                               sample->address + sample->size,
                               (uint64_t)sample->copy - sample->address,
                               .find_mapping = find_mapping,
                               .read_code = read_code,
                               .frames = result->frames,
                               .capacity = UNWIND_MAX_DEPTH};
    result->is_whole = learner_walk(learner, &walk) == UNWIND_WHOLE;
    result->depth = walk.depth;
}

/* Returns false if they differ, and then names the frame whose caller was missed. */
static bool compare(const struct result *truth, const struct result *found)
{
    uint32_t same = 0;
    while (same < MIN(truth->depth, found->depth) && truth->frames[same] == found->frames[same])
        same++;
    if (found->is_whole && same == truth->depth && same == found->depth)
        return true;
    const unwind_frame frame = truth->frames[MAX(same, 1) - 1];
    fprintf(stderr, "%s after %s+%#lx\n", found->is_whole ? "wrong" : "marked",
            modules[unwind_frame_module(frame)].path, unwind_frame_address(frame));
    return false;
}

int main(int argc, char **argv)
{
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void (*run_workload)(unsigned) = library != NULL ? dlsym(library, "run_workload") : NULL;
    if (run_workload == NULL)
        return 2;
    stack_top = (char *)argv;
    copies = mmap(NULL, (size_t)MOST_SAMPLES * LARGEST_COPY, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, PERIOD_US}, {0, PERIOD_US}}, NULL);
    for (unsigned round = 0; (double)clock() < strtod(argv[2], NULL) * CLOCKS_PER_SEC; round++)
        run_workload(round);
    setitimer(ITIMER_REAL, &(struct itimerval){{0}}, NULL);

    dl_iterate_phdr(add_module, NULL);
    struct learner *with = learner_new(g_new0(struct unwind_table, 1),
                                       (struct learner_modules){image_of, NULL, modules});
    struct learner *without =
        learner_new(g_new0(struct unwind_table, 1), (struct learner_modules){image_of});
    static struct result truth, found;
    unsigned count = 0, right = 0, unmarked = 0;
    for (size_t i = 0; i < sample_count; i++) {
        walk_sample(with, &samples[i], &truth);
        if (!truth.is_whole)
            continue;
        walk_sample(without, &samples[i], &found);
        const bool is_right = compare(&truth, &found);
        count++;
        right += is_right;
        unmarked += !is_right && found.is_whole;
    }
    printf("%u %.2f %.3f\n", count, 100.0 * right / count, 100.0 * unmarked / count);
    return 0;
}
