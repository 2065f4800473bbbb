// Templates, lambdas, virtual calls and exceptions from the standard library, inlined deeply.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop
{
namespace
{
struct Item {
    std::string name;
    long price;

    bool operator<(const Item &other) const
    {
        return price != other.price ? price < other.price : name < other.name;
    }
};
} // namespace

template <typename Key> class Ledger
{
  public:
    __attribute__((noinline)) void add(const Key &key, long amount)
    {
        if (amount < 0)
            throw std::invalid_argument("negative: " + std::to_string(amount));
        totals[key] += amount;
        history[key].push_back(std::make_shared<long>(amount));
    }

    std::map<Key, long> totals;
    std::unordered_map<Key, std::vector<std::shared_ptr<long>>> history;
};

// Nothing calls it, and it is large enough to overlap real code once the linker moves it to 0.
void dropped(volatile long *cell)
{
#define TEN(step) step step step step step step step step step step
    TEN(TEN(TEN(*cell += 1; *cell ^= 3; *cell *= 5;)))
}
} // namespace shop

int main(int argc, char **)
{
    std::vector<shop::Item> items;
    for (long i = 0; i < 1000L * argc; i++)
        items.push_back({std::to_string(i * 7919 % 1009), i * 31 % 101});
    std::stable_sort(items.begin(), items.end());
    std::sort(items.begin(), items.end(),
              [](const shop::Item &a, const shop::Item &b) { return a.name > b.name; });

    shop::Ledger<std::string> by_name;
    shop::Ledger<long> by_price;
    const std::function<void(const shop::Item &)> book = [&](const shop::Item &item) {
        by_name.add(item.name, item.price);
        by_price.add(item.price, 1);
    };
    std::for_each(items.begin(), items.end(), book);
    std::printf("%zu %zu\n", by_name.totals.size(), by_price.totals.size());
}
