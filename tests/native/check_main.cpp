#include <cstdio>
#include <cstring>
#include <utility>
#include <vector>

#include "check.h"

static std::vector<std::pair<const char*, void (*)()>>& Tests() {
    static std::vector<std::pair<const char*, void (*)()>> tests;
    return tests;
}

bool check::Register(const char* name, void (*test)()) {
    Tests().emplace_back(name, test);
    return true;
}

// With an argument, runs only the tests whose names contain it.
int main(int argc, char** argv) {
    int passed = 0;
    int failed = 0;
    for (const auto& [name, test] : Tests()) {
        if (argc > 1 && std::strstr(name, argv[1]) == nullptr) continue;
        try {
            test();
            ++passed;
        } catch (const std::exception& error) {
            std::printf("FAILED %s: %s\n", name, error.what());
            ++failed;
        }
    }
    std::printf("%d passed, %d failed\n", passed, failed);
    return failed == 0 && passed > 0 ? 0 : 1;
}
