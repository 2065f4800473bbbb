/* Causes 10,000 page faults in user mode, in in_user(), and 30,000 in the kernel, in in_kernel().
 */

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    USER_FAULTS = 10000,
    KERNEL_FAULTS = 30000,
};

static __attribute__((noinline)) void in_user(char *page)
{
    for (int i = 0; i < USER_FAULTS; i++) {
        *(volatile char *)page = 1;
        madvise(page, 1, MADV_DONTNEED);
    }
}

/* It is the kernel that touches the page, as it copies into it. */
static __attribute__((noinline)) int in_kernel(char *page)
{
    const int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < KERNEL_FAULTS; i++) {
        if (read(zeros, page, 1) != 1)
            return 1;
        madvise(page, 1, MADV_DONTNEED);
    }
    return 0;
}

int main(void)
{
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    in_user(page);
    const volatile int status = in_kernel(page);
    return status;
}
