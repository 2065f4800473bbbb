#include "format/container.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static const uint8_t magic[CONTAINER_MAGIC_SIZE] = {0x89, 'P', 'R', 'O', 'F', '\r', '\n', 0x1a};

/* Offsets in a chunk's header. */
enum {
    AT_TYPE = 0,
    AT_PACKED_SIZE = 4,
    AT_UNPACKED_SIZE = 8,
    AT_CHECK = 12,
};

enum {
    SKIPPABLE_HEADER_SIZE = 8,
    /* A zstd block has its own entropy tables, which save space from about this size. */
    OWN_BLOCK_SIZE = 200,
};

static void store_u32(uint8_t *at, size_t value)
{
    const uint32_t little = htole32((uint32_t)value);
    memcpy(at, &little, sizeof little);
}

static uint32_t load_u32(const uint8_t *at)
{
    uint32_t little;
    memcpy(&little, at, sizeof little);
    return le32toh(little);
}

/* FNV-1a. zstd checks the contents; this tells a damaged size from a truncated file. */
static uint32_t header_check(const uint8_t *header)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < AT_CHECK; i++)
        hash = (hash ^ header[i]) * 16777619U;
    return hash;
}

void container_put_header(struct container_writer *writer)
{
    uint8_t header[CONTAINER_HEADER_SIZE];
    memcpy(header, magic, sizeof magic);
    store_u32(header + sizeof magic, CONTAINER_VERSION);
    buffer_put_bytes(&writer->pending, header, sizeof header);
}

static bool compress_bytes(struct container_writer *writer, const void *data, size_t size,
                           ZSTD_EndDirective directive)
{
    struct buffer *pending = &writer->pending;
    ZSTD_inBuffer in = {data, size, 0};
    size_t unwritten;
    do {
        if (!buffer_reserve(pending, ZSTD_CStreamOutSize()))
            return false;
        ZSTD_outBuffer out = {pending->data, pending->capacity, pending->size};
        unwritten = ZSTD_compressStream2(writer->compressor, &out, &in, directive);
        if (ZSTD_isError(unwritten))
            return false;
        pending->size = out.pos;
    } while (in.pos < size || (directive != ZSTD_e_continue && unwritten > 0));
    return true;
}

static bool compress_columns(struct container_writer *writer, const struct buffer *columns,
                             size_t count, size_t unpacked_size)
{
    if (writer->compressor == NULL && (writer->compressor = ZSTD_createCCtx()) == NULL)
        return false;
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, writer->level);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setPledgedSrcSize(writer->compressor, unpacked_size);
    for (size_t i = 0; i < count; i++) {
        uint8_t length[VARINT_MAX_SIZE];
        const size_t length_size = (size_t)(varint_store(length, columns[i].size) - length);
        const bool own_block = i + 1 < count && columns[i].size >= OWN_BLOCK_SIZE;
        if (columns[i].failed || !compress_bytes(writer, length, length_size, ZSTD_e_continue) ||
            !compress_bytes(writer, columns[i].data, columns[i].size,
                            own_block ? ZSTD_e_flush : ZSTD_e_continue))
            return false;
    }
    return compress_bytes(writer, NULL, 0, ZSTD_e_end);
}

/* Appends a frame that zstd skips, of at least `size` bytes. */
static bool pad(struct buffer *pending, size_t size)
{
    if (!buffer_reserve(pending, SKIPPABLE_HEADER_SIZE + size))
        return false;
    uint8_t *frame = pending->data + pending->size;
    store_u32(frame, ZSTD_MAGIC_SKIPPABLE_START);
    store_u32(frame + 4, size);
    memset(frame + SKIPPABLE_HEADER_SIZE, 0, size);
    pending->size += SKIPPABLE_HEADER_SIZE + size;
    return true;
}

/* Appends one chunk to the pending bytes. Returns 0 or an errno. */
static int pack_chunk(struct container_writer *writer, uint32_t type, const struct buffer *columns,
                      size_t count)
{
    size_t unpacked_size = 0;
    for (size_t i = 0; i < count; i++) {
        uint8_t length[VARINT_MAX_SIZE];
        unpacked_size += (size_t)(varint_store(length, columns[i].size) - length) + columns[i].size;
    }
    if (unpacked_size > CHUNK_MAX_SIZE)
        return EOVERFLOW;

    struct buffer *pending = &writer->pending;
    if (!buffer_reserve(pending, CHUNK_HEADER_SIZE))
        return ENOMEM;
    const size_t start = pending->size;
    pending->size += CHUNK_HEADER_SIZE;
    if (!compress_columns(writer, columns, count, unpacked_size))
        return ENOMEM;
    /* Readers refuse a chunk that expands too much, so one that compresses that well is padded. */
    const size_t least = unpacked_size / CHUNK_MAX_EXPANSION + 1;
    if (pending->size - start < least && !pad(pending, least - (pending->size - start)))
        return ENOMEM;

    uint8_t *header = pending->data + start;
    store_u32(header + AT_TYPE, type);
    store_u32(header + AT_PACKED_SIZE, pending->size - start - CHUNK_HEADER_SIZE);
    store_u32(header + AT_UNPACKED_SIZE, unpacked_size);
    store_u32(header + AT_CHECK, header_check(header));
    return 0;
}

void container_put_chunk(struct container_writer *writer, uint32_t type, struct buffer *columns,
                         size_t column_count)
{
    if (writer->failure == 0)
        writer->failure = pack_chunk(writer, type, columns, column_count);
    for (size_t i = 0; i < column_count; i++)
        columns[i].size = 0;
}

bool container_flush(struct container_writer *writer)
{
    struct buffer *pending = &writer->pending;
    if (writer->failure == 0 && pending->failed)
        writer->failure = ENOMEM;
    for (size_t done = 0; writer->failure == 0 && done < pending->size;) {
        const ssize_t written = write(writer->fd, pending->data + done, pending->size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            writer->failure = errno;
    }
    pending->size = 0;
    return writer->failure == 0;
}

void container_writer_free(struct container_writer *writer)
{
    ZSTD_freeCCtx(writer->compressor);
    writer->compressor = NULL;
    buffer_free(&writer->pending);
}

bool container_has_magic(const void *data, size_t size)
{
    return size > 0 && memcmp(data, magic, size < sizeof magic ? size : sizeof magic) == 0;
}

enum container_status container_open(struct container_reader *reader, const void *data, size_t size)
{
    *reader = (struct container_reader){.start = data};
    if (!container_has_magic(data, size))
        return CONTAINER_FOREIGN;
    if (size < CONTAINER_HEADER_SIZE)
        return CONTAINER_TRUNCATED;
    const uint32_t version = load_u32(reader->start + sizeof magic);
    if (version != CONTAINER_VERSION)
        return version > CONTAINER_VERSION ? CONTAINER_NEWER : CONTAINER_CORRUPT;
    reader->rest.at = reader->start + CONTAINER_HEADER_SIZE;
    reader->rest.end = reader->start + size;
    return CONTAINER_OK;
}

enum container_status container_next(struct container_reader *reader, struct chunk *chunk)
{
    const uint8_t *header = reader->rest.at;
    const size_t left = cursor_left(&reader->rest);
    *chunk = (struct chunk){.start = header};
    if (left < CHUNK_HEADER_SIZE)
        return left == 0 ? CONTAINER_EOF : CONTAINER_TRUNCATED;
    chunk->type = load_u32(header + AT_TYPE);
    chunk->unpacked_size = load_u32(header + AT_UNPACKED_SIZE);
    chunk->size = (size_t)load_u32(header + AT_PACKED_SIZE) + CHUNK_HEADER_SIZE;
    if (load_u32(header + AT_CHECK) != header_check(header) ||
        chunk->unpacked_size > CHUNK_MAX_SIZE ||
        chunk->unpacked_size > chunk->size * CHUNK_MAX_EXPANSION)
        return CONTAINER_CORRUPT;
    if (chunk->size > left)
        return CONTAINER_TRUNCATED;
    reader->rest.at += chunk->size;
    return CONTAINER_OK;
}

bool container_unpack(struct container_reader *reader, const struct chunk *chunk,
                      struct cursor *columns)
{
    if (reader->decompressor == NULL && (reader->decompressor = ZSTD_createDCtx()) == NULL)
        return false;
    if (!buffer_reserve(&reader->unpacked, chunk->unpacked_size))
        return false;
    uint8_t *data = reader->unpacked.data;
    *columns = (struct cursor){data, data + chunk->unpacked_size, false};
    return ZSTD_decompressDCtx(reader->decompressor, data, chunk->unpacked_size,
                               chunk->start + CHUNK_HEADER_SIZE,
                               chunk->size - CHUNK_HEADER_SIZE) == chunk->unpacked_size;
}

void container_reader_free(struct container_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    reader->decompressor = NULL;
    buffer_free(&reader->unpacked);
}
