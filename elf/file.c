#include "elf/file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/handler/truncation.h"

static struct sigaction inherited_bus_action;

/* Before any thread starts: the version is a global of libelf's. */
__attribute__((constructor)) static void prepare_to_read(void)
{
    elf_version(EV_CURRENT);
    const struct sigaction action = {.sa_sigaction = replace_truncated_page,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGBUS, &action, &inherited_bus_action);
}

void elf_file_restore_sigbus(void)
{
    sigaction(SIGBUS, &inherited_bus_action, NULL);
}

static struct elf_file *checked(struct elf_file *file)
{
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF)
        return file;
    elf_file_close(file);
    errno = ENOEXEC;
    return NULL;
}

struct elf_file *elf_file_open(const char *path, int fd)
{
    /* Paths come from untrusted files, and merely opening a device or a pipe can act or block. */
    struct stat status;
    if ((fd < 0 ? stat(path, &status) : fstat(fd, &status)) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode)) {
        errno = ENOEXEC;
        return NULL;
    }
    fd = fd < 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    struct elf_file *file = g_new0(struct elf_file, 1);
    file->fd = fd;
    file->path = g_strdup(path);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    return checked(file);
}

struct elf_file *elf_file_from_image(GBytes *image)
{
    struct elf_file *file = g_new0(struct elf_file, 1);
    file->fd = -1;
    file->image = image;
    file->elf = elf_memory((char *)g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    return checked(file);
}

struct elf_file *elf_file_open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    /* The section headers come last. */
    const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_from_image(g_bytes_new(header, size));
}

void elf_file_close_fd(struct elf_file *file)
{
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->fd);
    file->fd = -1;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_clear_pointer(&file->image, g_bytes_unref);
    g_free(file->path);
    g_free(file);
}

struct build_id elf_file_build_id(const struct elf_file *file)
{
    const void *bytes = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    return (struct build_id){bytes, size > 0 ? (size_t)size : 0};
}

bool elf_file_has_build_id(const struct elf_file *file, struct build_id id)
{
    const struct build_id own = elf_file_build_id(file);
    return id.size && own.size == id.size && memcmp(own.bytes, id.bytes, id.size) == 0;
}

char *build_id_text(struct build_id id)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < id.size; i++)
        g_string_append_printf(text, "%02x", id.bytes[i]);
    return g_string_free(text, false);
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    section->handle = elf_nextscn(file->elf, section->handle);
    if (!section->handle || !gelf_getshdr(section->handle, &section->header))
        return false;
    section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
    return true;
}

bool elf_file_find_section(const struct elf_file *file, const char *name,
                           struct elf_section *section)
{
    for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
        if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
            return true;
    return false;
}

bool elf_file_code_section(const struct elf_file *file, uint64_t address,
                           struct elf_section *section)
{
    for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
        if (section->header.sh_flags & SHF_EXECINSTR &&
            address - section->header.sh_addr < section->header.sh_size)
            return true;
    return false;
}

struct cursor elf_section_bytes(const struct elf_section *section)
{
    const Elf_Data *data = elf_rawdata(section->handle, NULL);
    if (!data || !data->d_buf)
        return (struct cursor){0};
    return cursor_over(data->d_buf, data->d_size);
}

struct cursor elf_file_bytes(const struct elf_file *file)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return cursor_over(bytes, size);
}

bool elf_file_needs_library(const struct elf_file *file, const char *prefix)
{
    struct elf_section dynamic;
    if (!elf_file_find_section(file, ".dynamic", &dynamic))
        return false;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(elf_getdata(dynamic.handle, NULL), i, &entry) != NULL; i++) {
        const char *name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(file->elf, dynamic.header.sh_link, entry.d_un.d_val)
                               : NULL;
        if (name != NULL && g_str_has_prefix(name, prefix))
            return true;
    }
    return false;
}
