// The test knows this file's line numbers.
static volatile long cell;

template <typename Step> __attribute__((noinline)) void run(Step step)
{
    step();
}

namespace grid
{
void steps()
{
    run([] { cell += 7; });
    run([]() __attribute__((noinline)) { cell += 9; });
    run([] { cell *= 3; }), run([] { cell *= 5; });
}

void solve(int count)
{
    run([] { cell ^= 1; });
#pragma omp parallel for
    for (int i = 0; i < count; i++)
        cell += i;
#pragma omp parallel
    {
        cell -= 3;
#pragma omp task
        cell -= 5;
    }
}

// Other files can see its lambdas, so they have symbols in DWARF.
inline void shared()
{
    run([] { cell |= 2; });
    run([] { cell |= 4; });
}
} // namespace grid

int main(int argc, char **)
{
    grid::steps();
    grid::solve(argc);
    grid::shared();
}
