#!/usr/bin/env bash
# A fibre's stack is whole at its own entry point.
# shellcheck source=tests/unwind/real/lib.sh
. "$SOURCE_DIR/tests/unwind/real/lib.sh"

build boost.context "$CXX" -x c++ - -lboost_context <<'END'
#include <boost/context/fiber.hpp>
#include <ctime>

static volatile long sink;

__attribute__((noinline)) void spin()
{
    for (int i = 0; i < 100000; i++)
        sink = sink + i;
}

int main()
{
    using boost::context::fiber;
    fiber other{[](fiber &&caller) {
        for (;; caller = std::move(caller).resume())
            spin();
        return std::move(caller);
    }};
    while (clock() < CLOCKS_PER_SEC / 2)
        other = std::move(other).resume();
}
END
expect_whole fibre '' ./app
expect_between "under the entry point" "$(folded_percent folded 'make_fcontext;.*fiber_entry.*;spin' ';spin')" 99.5 100
