/* Built twice, with other names and frame sizes, to be loaded at one address in turn. */

#ifndef NAME
#define NAME in_first
#define FRAME_SIZE 16
#endif

void NAME(void (*callback)(void));
void enter(void (*callback)(void));

__attribute__((noinline)) void NAME(void (*callback)(void))
{
    volatile char frame[FRAME_SIZE] = {0};
    callback();
    frame[0] = frame[1];
}

void enter(void (*callback)(void))
{
    NAME(callback);
}
