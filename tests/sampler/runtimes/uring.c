/* Waits for many short timeouts through liburing. Fails if a wait ends without its completion. */

#include <liburing.h>
#include <stdio.h>

int main(void)
{
    struct io_uring ring;
    if (io_uring_queue_init(8, &ring, 0) != 0)
        return 2;
    int early = 0;
    for (int round = 0; round < 4000; round++) {
        struct __kernel_timespec timeout = {.tv_nsec = 20000};
        struct io_uring_cqe *completion = NULL;
        for (volatile int spin = 0; spin < 20000; spin++)
            continue;
        io_uring_prep_timeout(io_uring_get_sqe(&ring), &timeout, 0, 0);
        if (round % 2 == 0)
            io_uring_submit(&ring);
        else
            early += io_uring_submit_and_wait(&ring, 1) != 1 || io_uring_cq_ready(&ring) != 1;
        while (io_uring_wait_cqe(&ring, &completion) != 0)
            early++;
        io_uring_cqe_seen(&ring, completion);
    }
    printf("%d\n", early);
    return early != 0;
}
