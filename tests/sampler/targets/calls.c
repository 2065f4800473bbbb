/* Programs that are particular about errno, descriptors and their environment. */

#include "target.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/uio.h>

FRAME static void *watch_errno(void *unused)
{
    FOR_CPU_MS (WORK_MS) {
        errno = EDOM;
        spin(30000);
        CHECK(*(volatile int *)&errno == EDOM);
    }
    return NULL;
}

PROGRAM(reads_errno)
{
    CHECK(errno == 0);
    watch_errno(NULL);
    in_threads(1, watch_errno);
}

static void *do_nothing(void *unused)
{
    return NULL;
}

static _Atomic bool is_over;

static void *start_threads(void *unused)
{
    for (int i = 0; i < 100; i++)
        in_threads(1, do_nothing);
    is_over = true;
    return NULL;
}

PROGRAM(expects_lowest_descriptor)
{
    const pthread_t starter = start_thread(start_threads, NULL, 0);
    while (!is_over) {
        CHECK(dup(STDOUT_FILENO) == 3 && dup(STDERR_FILENO) == 4);
        CHECK(close(3) == 0 && close(4) == 0);
        usleep(10);
    }
    pthread_join(starter, NULL);
    meet_a_tick();
    work();
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory != NULL);
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;)
        puts(entry->d_name);
    closedir(directory);
}

PROGRAM(takes_all_descriptors)
{
    closefrom(3);
    work();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    int ends[2];
    CHECK(pipe(ends) == 0 && write(ends[1], "mine", 4) == 4);
    for (int fd = 5; fd < 64; fd++)
        CHECK(dup2(ends[0], fd) == fd);
    in_threads(1, just_work);
    const pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    expect_success(child);
    char data[8];
    CHECK(read(ends[0], data, sizeof data) == 4);
}

PROGRAM(prints_environment)
{
    CHECK(dlerror() == NULL);
    /* A program that asks must not take our wrapper for the C library's function. */
    for (char **name = (char *[]){"_Fork", "execveat", "epoll_pwait2", "sem_clockwait", NULL};
         *name != NULL; name++)
        printf("%s %d\n", *name, dlsym(RTLD_DEFAULT, *name) != NULL);
    for (char **entry = environ; *entry != NULL; entry++)
        puts(*entry);
    if (argument == NULL)
        execl(self, self, "prints_environment", "again", NULL);
    work();
}

/* Overwrites all the shared memory that it can, as a wild pointer might. */
PROGRAM(scribbles)
{
    srandom(strtoul(argument, NULL, 10));
    work();
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t mappings = 0;
    for (char line[512], *rest; fgets(line, sizeof line, maps) != NULL;) {
        if (strstr(line, " rw-s ") == NULL || strstr(line, "/SYSV") == NULL)
            continue;
        uint32_t *words = (uint32_t *)strtoull(line, &rest, 16);
        const size_t count = (uint32_t *)strtoull(rest + 1, NULL, 16) - words;
        const long range = 1L << (1 + random() % 32), density = 1 + random() % 4;
        for (size_t i = 0; i < count && i < 1 << 20; i++)
            if (random() % density == 0)
                words[i] = (uint32_t)(2 * random() + random() % 2) % range;
        mappings++;
    }
    printf("%zu\n", mappings);
    burn(WORK_MS / 2.0);
    in_threads(2, do_nothing);
    usleep(50000);
}

PROGRAM(is_refused_segment)
{
    CHECK(shmat((int)strtol(argument, NULL, 10), NULL, SHM_RDONLY) == (void *)-1 &&
          errno == EACCES);
}

/* Once it is another user, nothing that the launcher acts on may be open to it. */
PROGRAM(tries_to_write_published)
{
    CHECK(setuid(65534) == 0);
    FILE *maps = fopen("/proc/self/maps", "r");
    size_t refused = 0;
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        if (strstr(line, " r--s ") == NULL || strstr(line, "/SYSV") == NULL)
            continue;
        CHECK(mprotect((void *)strtoull(line, NULL, 16), 1, PROT_READ | PROT_WRITE) != 0);
        /* The inode is the segment's id. */
        CHECK(shmat((int)strtol(strchr(strchr(line, ':'), ' '), NULL, 10), NULL, 0) == (void *)-1);
        refused++;
    }
    CHECK(refused == 1);
}

PROGRAM(writes_a_bad_vector)
{
    const struct iovec *volatile unmapped = (const struct iovec *)sizeof(struct iovec);
    CHECK(writev(STDOUT_FILENO, unmapped, 1) == -1 && errno == EFAULT);
    work();
}
