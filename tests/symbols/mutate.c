/* mutate MODULE ROUNDS names the addresses on stdin in copies of MODULE with bytes changed. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elf/file.h"
#include "symbols/symbols.h"

/* Each section is as likely as another, so that the small tables get their share. */
static void damage(int fd, const struct elf_file *original, GRand *random)
{
    size_t count;
    GElf_Ehdr file;
    GElf_Shdr section;
    elf_getshdrnum(original->elf, &count);
    gelf_getehdr(original->elf, &file);
    gelf_getshdr(elf_getscn(original->elf, g_rand_int(random) % count), &section);
    if (!section.sh_size || section.sh_type == SHT_NOBITS)
        section = (GElf_Shdr){.sh_offset = file.e_shoff, .sh_size = count * file.e_shentsize};
    const uint64_t span = g_rand_boolean(random) ? MIN(section.sh_size, 80) : section.sh_size;
    for (int left = g_rand_int_range(random, 1, 12); left; left--) {
        const uint32_t values[] = {0, 1, UINT32_MAX, g_rand_int(random), g_rand_int(random)};
        const uint32_t *value = &values[g_rand_int(random) % G_N_ELEMENTS(values)];
        const off_t offset = (off_t)(section.sh_offset + g_rand_int(random) % span);
        g_assert_true(pwrite(fd, value, g_rand_boolean(random) ? 1 : 4, offset) > 0);
    }
}

int main(int argc, char **argv)
{
    struct elf_file *original = argc == 3 ? elf_file_open(argv[1], -1) : NULL;
    if (!original)
        return 2;
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(uint64_t));
    for (char line[64]; fgets(line, sizeof line, stdin);)
        g_array_append_vals(addresses, &(uint64_t){strtoull(line, NULL, 16)}, 1);

    size_t size, name_bytes = 0;
    const char *bytes = elf_rawfile(original->elf, &size);
    const struct module_file module = {.path = "/copy", .fd = memfd_create("copy", 0)};
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct symbol_frame));
    for (uint32_t seed = 0; seed < strtoul(argv[2], NULL, 10); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_assert_true(pwrite(module.fd, bytes, size, 0) == (ssize_t)size);
        damage(module.fd, original, random);
        damage(module.fd, original, random);
        struct symbols *symbols = symbols_open(&module, -1, NULL, NULL);
        for (guint i = 0; i < addresses->len; i++)
            symbols_lookup(symbols, g_array_index(addresses, uint64_t, i), frames);
        g_assert_cmpuint(frames->len, >=, addresses->len);
        for (guint i = 0; i < frames->len; i++) {
            const struct symbol_frame *frame = &g_array_index(frames, struct symbol_frame, i);
            name_bytes +=
                strlen(frame->name) + strlen(frame->full_name) + strlen(frame->file ?: "");
        }
        g_array_set_size(frames, 0);
        symbols_close(symbols);
    }
    printf("%zu bytes of names\n", name_bytes);
    elf_file_close(original);
    return 0;
}
