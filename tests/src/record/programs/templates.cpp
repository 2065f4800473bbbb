// Gives the compiler seconds of template instantiation and optimisation.

#include <future>
#include <iostream>
#include <map>
#include <regex>
#include <variant>

int main()
{
    try {
        std::map<std::string, std::variant<int, double, std::string>> values;
        values["answer"] = std::async([] { return 42; }).get();
        std::cout << std::regex_match("aab", std::regex("a+b*")) << values.size() << '\n';
    } catch (const std::exception &) {
        return 1;
    }
}
