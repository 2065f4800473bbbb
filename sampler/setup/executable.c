#include "sampler/setup/executable.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sampler/setup/environment.h"
#include "unwind/arch/handler/syscall.h"

enum {
    MAX_SCRIPT_DEPTH = 4,
    LINE_SIZE = 256,
    HEAD_SIZE = 1024,
};

extern const ElfW(Ehdr) __ehdr_start;

/* An open file and its first bytes, which usually hold all that is needed. */
struct inspected {
    long fd;
    size_t head_size;
    union {
        ElfW(Ehdr) elf;
        char bytes[HEAD_SIZE];
    } head;
};

static bool read_at(const struct inspected *file, void *bytes, size_t size, uint64_t offset)
{
    if (size > file->head_size || offset > file->head_size - size)
        return SYSCALL(pread64, file->fd, bytes, size, offset) == (long)size;
    memcpy(bytes, file->head.bytes + offset, size);
    return true;
}

static bool stat_at(int directory, const char *path, struct stat *file)
{
    *file = (struct stat){.st_ino = 0};
    return SYSCALL(newfstatat, directory, path, file, AT_EMPTY_PATH) == 0;
}

static struct file_identity identify(int directory, const char *path)
{
    struct stat file;
    stat_at(directory, path, &file);
    return (struct file_identity){file.st_dev, file.st_ino};
}

struct file_identity executable_own_loader(void)
{
    Dl_info loader = {.dli_fname = "/"};
    dladdr((const void *)_r_debug.r_brk, &loader);
    return identify(AT_FDCWD, loader.dli_fname);
}

static bool is_file(struct file_identity wanted, int directory, const char *path)
{
    const struct file_identity found = identify(directory, path);
    return found.device == wanted.device && found.inode == wanted.inode;
}

static bool has_go_note(const struct inspected *file, const ElfW(Phdr) * segment)
{
    struct {
        ElfW(Nhdr) header;
        char name[4];
    } note = {.name = ""};
    for (uint64_t offset = 0; offset + sizeof note <= segment->p_filesz &&
                              read_at(file, &note, sizeof note, segment->p_offset + offset);
         offset += sizeof note.header + ((note.header.n_namesz + 3UL) & -4UL) +
                   ((note.header.n_descsz + 3UL) & -4UL))
        if (memcmp(note.name, "Go\0", sizeof note.name) == 0)
            return true;
    return false;
}

static enum executable_kind inspect_elf(const struct inspected *file, struct file_identity loader)
{
    const ElfW(Ehdr) *header = &file->head.elf;
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine)
        return EXECUTABLE_FOREIGN;
    enum executable_kind kind = EXECUTABLE_STATIC;
    ElfW(Phdr) segment = {0};
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (!read_at(file, &segment, sizeof segment, header->e_phoff + i * sizeof segment))
            break;
        if (segment.p_type == PT_NOTE && has_go_note(file, &segment))
            return EXECUTABLE_GO;
        char interpreter[LINE_SIZE] = "";
        if (segment.p_type == PT_INTERP) {
            read_at(file, interpreter,
                    segment.p_filesz < LINE_SIZE ? segment.p_filesz : LINE_SIZE - 1,
                    segment.p_offset);
            kind = is_file(loader, AT_FDCWD, interpreter) ? EXECUTABLE_PRELOADABLE
                                                          : EXECUTABLE_FOREIGN;
        }
    }
    /* The loader, run as a program, has no interpreter either. */
    return kind == EXECUTABLE_STATIC && is_file(loader, (int)file->fd, "") ? EXECUTABLE_LOADER
                                                                           : kind;
}

static bool gains_privilege(const struct stat *file, const char *path)
{
    const long uid = SYSCALL(getuid);
    return (file->st_mode & S_ISUID && file->st_uid != uid) ||
           (file->st_mode & S_ISGID && file->st_gid != SYSCALL(getgid)) ||
           (uid != 0 && SYSCALL(getxattr, path, "security.capability", NULL, 0) > 0);
}

/* Not inlined: an exec may come from a small stack, and scripts nest. */
__attribute__((noinline)) static enum executable_kind inspect_file(int directory, const char *path,
                                                                   struct file_identity loader,
                                                                   char first_line[LINE_SIZE])
{
    struct inspected file = {
        .fd = path[0] == '\0' ? directory : SYSCALL(openat, directory, path, O_RDONLY | O_CLOEXEC)};
    const long size = SYSCALL(pread64, file.fd, &file.head, sizeof file.head, 0);
    file.head_size = size > 0 ? (size_t)size : 0;
    const bool is_elf = memcmp(file.head.bytes, ELFMAG, SELFMAG) == 0;
    const enum executable_kind kind = is_elf ? inspect_elf(&file, loader) : EXECUTABLE_PRELOADABLE;
    if (file.fd >= 0 && file.fd != directory)
        SYSCALL(close, file.fd);
    memcpy(first_line, file.head.bytes, LINE_SIZE - 1);
    first_line[LINE_SIZE - 1] = '\0';
    return kind;
}

static enum executable_kind inspect(int directory, const char *path, struct file_identity loader,
                                    int depth)
{
    struct stat file;
    if (!stat_at(directory, path, &file) || !S_ISREG(file.st_mode))
        return EXECUTABLE_PRELOADABLE;
    if (gains_privilege(&file, path))
        return EXECUTABLE_PRIVILEGED;
    char line[LINE_SIZE];
    const enum executable_kind kind = inspect_file(directory, path, loader, line);
    if (memcmp(line, "#!", 2) != 0 || depth == MAX_SCRIPT_DEPTH)
        return kind;
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return inspect(AT_FDCWD, interpreter, loader, depth + 1);
}

enum executable_kind executable_inspect(int directory, const char *path,
                                        struct file_identity loader)
{
    return inspect(directory, path, loader, 0);
}

bool executable_can_preload(enum executable_kind kind, const char *library)
{
    return kind == EXECUTABLE_PRELOADABLE ||
           (kind == EXECUTABLE_LOADER && !environment_needs_search(library));
}

const char *executable_search(const char *name, char buffer[PATH_MAX])
{
    if (strchr(name, '/') != NULL)
        return name;
    const char *directory = getenv("PATH");
    if (directory == NULL)
        directory = "/bin:/usr/bin";
    for (;; directory++) {
        const size_t length = strcspn(directory, ":");
        struct stat file;
        if (length + strlen(name) + 2 <= PATH_MAX) {
            stpcpy(stpcpy(mempcpy(buffer, directory, length), length != 0 ? "/" : ""), name);
            if (SYSCALL(faccessat, AT_FDCWD, buffer, X_OK) == 0 &&
                stat_at(AT_FDCWD, buffer, &file) && S_ISREG(file.st_mode))
                return buffer;
        }
        directory += length;
        if (*directory == '\0')
            return NULL;
    }
}
