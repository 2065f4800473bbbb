#include <stdexcept>

extern "C" int throw_and_catch(int depth);

[[gnu::noinline]] static void descend(int depth)
{
    if (depth == 0)
        throw std::runtime_error("bottom");
    descend(depth - 1);
}

int throw_and_catch(int depth)
{
    try {
        descend(depth);
    } catch (const std::runtime_error &) {
        return 1;
    }
    return 0;
}
