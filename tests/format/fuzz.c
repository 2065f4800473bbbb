/* The libFuzzer target for recordings and folded files: `make fuzz-reader`. */

#include <string.h>

#include "tests/format/hostile.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* Plain mutation would never get past a checksum. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    g_autoptr(GBytes) damaged =
        seed % 16 != 0 ? hostile_damage(data, size, seed, LLVMFuzzerMutate) : NULL;
    if (damaged == NULL || g_bytes_get_size(damaged) > room)
        return LLVMFuzzerMutate(data, size, room);
    const void *bytes = g_bytes_get_data(damaged, &size);
    memcpy(data, bytes, size);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hostile_exercise(data, size);
    return 0;
}
