/*
 * Spends a third of a second in a copy of spin(). `generated map` copies it to anonymous memory and
 * then writes a perf map, and `generated silent` writes none. `generated twice` maps it again from
 * the program's file. `generated plain` calls it where it is. `generated map NAME`
 * mounts a /tmp of its own first, and gives the copy that name.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <time.h>
#include <unistd.h>

#ifndef SPIN
#define SPIN spin
#endif
#ifndef MILLISECONDS
#define MILLISECONDS 330
#endif

enum {
    ALIGNMENT = 65536, /* The largest page. */
    CODE_SIZE = 256
};

/* The test's stale map has this address. */
static char *const PLACE = (char *)0x20000000;

/* The linker loads the start of the file here, and the code at its offset from that. */
extern const char file_start[] __asm__("__ehdr_start");

static __attribute__((noinline, aligned(CODE_SIZE))) void SPIN(long count)
{
    while (count-- > 0)
        __asm__ volatile("");
}

static char *map_again(void)
{
    const size_t offset = (size_t)((const char *)SPIN - file_start);
    char *pages = mmap(NULL, ALIGNMENT, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                       open("/proc/self/exe", O_RDONLY), (off_t)(offset - offset % ALIGNMENT));
    return pages + offset % ALIGNMENT;
}

static char *generate(void)
{
    char *code = mmap(PLACE, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(code, (const void *)SPIN, CODE_SIZE);
    __builtin___clear_cache(code, code + CODE_SIZE);
    return code;
}

static int write_map(const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "we");
    return map == NULL || fprintf(map, "%p %x %s\n", (void *)PLACE, CODE_SIZE, name) < 0 ||
           fclose(map);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "plain";
    if (argc > 2 && mount("none", "/tmp", "tmpfs", 0, NULL) != 0)
        return 1;
    void (*volatile run)(long) = strcmp(mode, "plain") == 0   ? SPIN
                                 : strcmp(mode, "twice") == 0 ? (void (*)(long))map_again()
                                                              : (void (*)(long))generate();
    while (clock() < MILLISECONDS * (CLOCKS_PER_SEC / 1000))
        run(1000000);
    return strcmp(mode, "map") == 0 ? write_map(argc > 2 ? argv[2] : "jitted") : 0;
}
