#include "unwind/learn/rule_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"

enum {
    SLOTS = 64,
    LARGEST_ENTRY = 4 << 20,
};

struct entry_header {
    struct rule_cache_key key;
    uint64_t checksum; /* Of all that follows. */
};

static struct file_state state_of(const struct stat *status)
{
    return (struct file_state){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                               (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
}

/* Returns -1 unless the directory is one that only this user can write. */
static int open_directory(bool may_create)
{
    g_autofree char *path = g_strdup_printf("%s/prof-sample-%u", g_get_tmp_dir(), geteuid());
    if (may_create)
        mkdir(path, S_IRWXU);
    const int directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fstat(directory, &status) == 0 && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return directory;
    close(directory);
    return -1;
}

bool rule_cache_key(const struct elf_file *file, int64_t opened_after_us,
                    struct rule_cache_key *key)
{
    struct stat module, launcher;
    if (fstat(file->fd, &module) != 0 || stat("/proc/self/exe", &launcher) != 0)
        return false;
    *key = (struct rule_cache_key){state_of(&module), state_of(&launcher)};
    return (int64_t)(timespec_ns(module.st_ctim) / 1000) < opened_after_us;
}

static uint32_t checksum_of(const void *bytes, size_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

/* By the descriptor, so that it is the directory that was checked. Free it with g_free(). */
static char *slot_path(int directory, const struct rule_cache_key *key)
{
    const uint32_t hash = checksum_of(&key->module.inode, sizeof key->module.inode);
    return g_strdup_printf("/proc/self/fd/%d/rules-%u", directory, hash % SLOTS);
}

GBytes *rule_cache_load(const struct rule_cache_key *key)
{
    const int directory = open_directory(false);
    if (directory < 0)
        return NULL;
    g_autofree char *path = slot_path(directory, key);
    /* An entry is only ever replaced as a whole, so it can be mapped. */
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, FALSE, NULL);
    close(directory);
    const struct entry_header *header =
        mapped != NULL && g_mapped_file_get_length(mapped) > sizeof *header
            ? (const void *)g_mapped_file_get_contents(mapped)
            : NULL;
    if (header == NULL || memcmp(&header->key, key, sizeof *key) != 0)
        return NULL;
    const size_t size = g_mapped_file_get_length(mapped) - sizeof *header;
    if (header->checksum != checksum_of((header + 1), size))
        return NULL;
    g_autoptr(GBytes) all = g_mapped_file_get_bytes(mapped);
    return g_bytes_new_from_bytes(all, sizeof *header, size);
}

void rule_cache_save(const struct rule_cache_key *key, const void *bytes, size_t size)
{
    const struct entry_header header = {*key, checksum_of(bytes, size)};
    /* A write past `ulimit -f` would end the launcher. */
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    const int directory =
        sizeof header + size <= MIN(LARGEST_ENTRY, limit.rlim_cur) ? open_directory(true) : -1;
    if (directory < 0)
        return;
    g_autofree char *path = slot_path(directory, key);
    g_autofree char *entry = g_malloc(sizeof header + size);
    memcpy(mempcpy(entry, &header, sizeof header), bytes, size);
    /* With no old entry in the way, GLib does not wait for the disk. */
    unlink(path);
    g_file_set_contents(path, entry, (gssize)(sizeof header + size), NULL);
    close(directory);
}
