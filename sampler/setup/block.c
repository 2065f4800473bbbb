#include "sampler/setup/block.h"

#include <string.h>
#include <sys/mman.h>

enum {
    GUARD_SIZE = 1 << 16, /* The largest page size. */
    BELOW_THREAD = GUARD_SIZE + HELPER_STACK_SIZE + ALTSTACK_SIZE,
    BLOCK_SIZE = BELOW_THREAD + sizeof(struct sampled_thread),
    SPARE_BLOCKS = 16,
};

/* The blocks of ended threads. To map and unmap one would cost a brief thread more than all else.
 */
static struct sampled_thread *_Atomic spare_blocks[SPARE_BLOCKS];

/* Under mlockall(MCL_FUTURE) a new mapping is locked and filled, but an unlocked one grows freely.
 */
static long map_unlocked(size_t size)
{
    const size_t first_size = process.locks_memory ? process.page_size : size;
    const long first = SYSCALL(mmap, NULL, first_size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (first_size == size || syscall_failed(first))
        return first;
    SYSCALL(munlock, first, first_size);
    const long whole = SYSCALL(mremap, first, first_size, size, MREMAP_MAYMOVE);
    if (syscall_failed(whole))
        SYSCALL(munmap, first, first_size);
    return whole;
}

struct sampled_thread *thread_allocate(void)
{
    for (size_t i = 0; i < SPARE_BLOCKS; i++) {
        struct sampled_thread *spare =
            spare_blocks[i] != NULL ? atomic_exchange(&spare_blocks[i], NULL) : NULL;
        if (spare != NULL)
            return memset(spare, 0, offsetof(struct sampled_thread, counters));
    }
    const long block = map_unlocked(BLOCK_SIZE);
    if (syscall_failed(block))
        return NULL;
    SYSCALL(mprotect, block, GUARD_SIZE, PROT_NONE);
    return (struct sampled_thread *)(block + BELOW_THREAD);
}

void thread_free(struct sampled_thread *thread)
{
    for (size_t i = 0; i < SPARE_BLOCKS; i++)
        if (atomic_compare_exchange_strong(&spare_blocks[i], &(struct sampled_thread *){NULL},
                                           thread))
            return;
    SYSCALL(munmap, (char *)thread - BELOW_THREAD, BLOCK_SIZE);
}

static uint64_t block_end_among(struct sampled_thread *_Atomic *list, size_t count,
                                uint64_t address)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t block = (uint64_t)list[i] - BELOW_THREAD;
        if (block != (uint64_t)-BELOW_THREAD && address - block < BLOCK_SIZE)
            return block + BLOCK_SIZE;
    }
    return 0;
}

uint64_t block_end(struct sampled_thread *_Atomic *in_use, size_t count, uint64_t address)
{
    const uint64_t end = block_end_among(in_use, count, address);
    return end != 0 ? end : block_end_among(spare_blocks, SPARE_BLOCKS, address);
}
