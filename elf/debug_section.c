#include "elf/debug_section.h"

#include <endian.h>

enum {
    COMPRESSION_ZLIB = 1,         /* ELFCOMPRESS_ZLIB */
    COMPRESSION_ZSTD = 2,         /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_COMPRESSION_RATIO = 1032, /* The most that deflate can reach. */
    MIN_INFLATE_STEP = 128 * 1024,
    MAX_INFLATE_STEP = 64 << 20,
};

void debug_section_locate(const struct elf_file *file, const char *name,
                          struct debug_section *section)
{
    g_autofree char *plain_name = g_strconcat(".debug_", name, NULL);
    g_autofree char *gnu_name = g_strconcat(".zdebug_", name, NULL);
    struct elf_section found;
    if (elf_file_find_section(file, plain_name, &found)) {
        section->stored = elf_section_bytes(&found);
        section->size = cursor_left(&section->stored);
        if (found.header.sh_flags & SHF_COMPRESSED) {
            struct cursor header = cursor_take(&section->stored, sizeof(Elf64_Chdr));
            section->compression = (uint32_t)cursor_get_fixed(&header, 8);
            section->size = cursor_get_fixed(&header, 8);
        }
    } else if (elf_file_find_section(file, gnu_name, &found)) {
        section->stored = cursor_from(elf_section_bytes(&found), strlen("ZLIB"));
        section->size = be64toh(cursor_get_fixed(&section->stored, 8));
        section->compression = COMPRESSION_ZLIB;
    }
    if (section->size >
        cursor_left(&section->stored) * (section->compression ? MAX_COMPRESSION_RATIO : 1))
        section->size = 0;
    if (section->compression == 0) {
        section->bytes = (uint8_t *)section->stored.at;
        section->ready = section->size;
    }
}

/* Each returns how many bytes it made of the `wanted`; 0 at the end or at damage. */

static size_t inflate_zlib(struct debug_section *section, size_t wanted)
{
    if (!section->zlib) {
        section->zlib = g_new0(z_stream, 1);
        /* As a raw stream, past its header: the checksum at its end is seldom reached. */
        inflateInit2(section->zlib, -MAX_WBITS);
        cursor_take(&section->stored, 2);
    }
    z_stream *stream = section->zlib;
    stream->next_in = (uint8_t *)section->stored.at;
    stream->avail_in = (uint32_t)MIN(cursor_left(&section->stored), INT32_MAX);
    stream->next_out = section->bytes + section->ready;
    stream->avail_out = (uint32_t)MIN(wanted, MAX_INFLATE_STEP);
    if (inflate(stream, Z_NO_FLUSH) < 0)
        return 0;
    cursor_take(&section->stored, (uint64_t)(stream->next_in - section->stored.at));
    return (size_t)(stream->next_out - section->bytes) - section->ready;
}

static size_t inflate_zstd(struct debug_section *section, size_t wanted)
{
    if (!section->zstd && !(section->zstd = ZSTD_createDStream()))
        return 0;
    ZSTD_inBuffer in = {section->stored.at, cursor_left(&section->stored), 0};
    ZSTD_outBuffer out = {section->bytes + section->ready, wanted, 0};
    while (!ZSTD_isError(ZSTD_decompressStream(section->zstd, &out, &in)) && !out.pos &&
           in.pos < in.size)
        ;
    cursor_take(&section->stored, in.pos);
    return out.pos;
}

struct cursor debug_section_read(struct debug_section *section, uint64_t end)
{
    while (section->ready < MIN(end, section->size)) {
        const size_t wanted =
            MIN(MAX(end - section->ready, MIN_INFLATE_STEP), section->size - section->ready);
        const size_t made = section->compression == COMPRESSION_ZLIB ? inflate_zlib(section, wanted)
                            : section->compression == COMPRESSION_ZSTD
                                ? inflate_zstd(section, wanted)
                                : 0;
        section->ready += made;
        if (!made)
            section->size = section->ready;
    }
    return cursor_over(section->bytes, section->ready);
}

void debug_section_clear(struct debug_section *section)
{
    inflateEnd(section->zlib);
    g_clear_pointer(&section->zlib, g_free);
    g_clear_pointer(&section->zstd, ZSTD_freeDStream);
}
