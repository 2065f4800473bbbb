#include "elf/image.h"

#include <string.h>
#include <unistd.h>

#include "elf/eh_frame.h"
#include "elf/go_table.h"

const struct image_segment *image_segment_at(const struct image *image, uint64_t address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const struct image_segment *segment =
            &g_array_index(image->segments, struct image_segment, i);
        if (address - segment->address < cursor_left(&segment->bytes))
            return segment;
    }
    return NULL;
}

struct cursor image_bytes_from(const struct image *image, uint64_t address)
{
    const struct image_segment *segment = image_segment_at(image, address);
    return segment != NULL ? cursor_from(segment->bytes, address - segment->address)
                           : (struct cursor){.failed = true};
}

bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size)
{
    const struct cursor rest = image_bytes_from(image, address);
    if (rest.failed || size > cursor_left(&rest))
        return false;
    memcpy(bytes, rest.at, size);
    return true;
}

bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const struct image_segment *segment =
            &g_array_index(image->segments, struct image_segment, i);
        *address = segment->address + offset - segment->offset;
        /* A mapping starts at a page, which may be before the segment does. */
        if (segment->is_code && offset + (uint64_t)getpagesize() > segment->offset &&
            offset < segment->offset + cursor_left(&segment->bytes))
            return true;
    }
    return false;
}

size_t image_function_at(const struct image *image, uint64_t address)
{
    size_t first = 0;
    for (size_t count = image->function_count; count > 1; count -= count / 2)
        if (image_function_start(image, first + count / 2) <= address)
            first += count / 2;
    return first;
}

static void add_segment(struct image *image, const GElf_Phdr *header)
{
    struct cursor rest = cursor_from(elf_file_bytes(image->file), header->p_offset);
    const struct image_segment segment = {
        .address = header->p_vaddr,
        .offset = header->p_offset,
        .bytes = cursor_take(&rest, MIN(header->p_filesz, cursor_left(&rest))),
        .is_code = header->p_flags & PF_X,
    };
    g_array_append_val(image->segments, segment);
    if (!segment.is_code)
        return;
    if (image->code_end == 0)
        image->code_start = header->p_vaddr;
    image->code_end = header->p_vaddr + header->p_filesz;
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    const int32_t a = ((const struct image_function *)left)->start;
    const int32_t b = ((const struct image_function *)right)->start;
    return (a > b) - (a < b);
}

static void list_functions(struct image *image)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct image_function));
    const bool is_sorted = eh_frame_list_functions(image, functions);
    go_list_functions(image, functions);
    if (!is_sorted || image->go.end != 0)
        g_array_sort(functions, by_start);
    image->function_count = functions->len;
    image->functions = (struct image_function *)g_array_free(functions, FALSE);
}

struct image *image_new(const struct elf_file *file)
{
    struct image *image = g_new0(struct image, 1);
    image->file = file;
    image->segments = g_array_new(FALSE, FALSE, sizeof(struct image_segment));
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment) != NULL; i++) {
        if (segment.p_type == PT_GNU_EH_FRAME)
            image->eh_frame_header = segment.p_vaddr;
        if (segment.p_type == PT_LOAD)
            add_segment(image, &segment);
    }
    const Elf64_Ehdr *header = elf64_getehdr(file->elf);
    if (header == NULL) {
        image->code_start = image->code_end = 0;
        return image;
    }
    image->entry_point = header->e_entry;
    list_functions(image);
    return image;
}

void image_free(struct image *image)
{
    g_array_unref(image->segments);
    g_free(image->functions);
    g_free(image);
}
