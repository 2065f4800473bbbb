// Scope guards in C++, with a trace of every begin and end.
//
//     c++ -O2 -g sort.cpp -o sort $(pkg-config --cflags --libs prof-sample)
//     ./sort && prof-sample trace sort.prof && prof-sample report sort.prof

#include <algorithm>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <prof-sample.h>

static void sort_numbers(unsigned count)
{
    PROF_SCOPE(("size " + std::to_string(count)).c_str());
    PROF_SCOPE_STRING("algorithm", "std::sort");
    std::vector<unsigned long> numbers(count);
    {
        PROF_PHASE("generate");
        std::generate(numbers.begin(), numbers.end(), std::mt19937(count));
    }
    PROF_PHASE("sort");
    std::sort(numbers.begin(), numbers.end());
}

int main()
{
    prof_channel *trace = prof_channel_create(PROF_TRACE);
    prof_channel_start(trace);

    std::thread other(sort_numbers, 10000);
    sort_numbers(100000);
    other.join();

    const bool failed = prof_channel_write(trace, "sort.prof") < 0;
    if (failed)
        fprintf(stderr, "%s\n", prof_error());
    prof_channel_destroy(trace);
    return failed;
}
