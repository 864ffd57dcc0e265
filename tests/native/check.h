// A small test harness: TEST(Name) { CHECK(...); }, linked with check_main.cpp.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace check {

bool Register(const char* name, void (*test)());

[[noreturn]] inline void Fail(const char* file, int line, const std::string& what) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + what);
}

template <typename Actual, typename Expected>
void Equal(const Actual& actual, const Expected& expected, const char* text, const char* file, int line) {
    if (actual == expected) return;
    std::ostringstream message;
    message << text << " is " << actual << ", not " << expected;
    Fail(file, line, message.str());
}

inline void Contains(const std::string& text, const std::string& part, const char* file, int line) {
    if (text.find(part) == std::string::npos) Fail(file, line, "no \"" + part + "\" in \"" + text + "\"");
}

}  // namespace check

#define TEST(name)                                                            \
    static void Test##name();                                                 \
    static const bool kRegistered##name = check::Register(#name, Test##name); \
    static void Test##name()

#define CHECK(condition) ((condition) ? void() : check::Fail(__FILE__, __LINE__, #condition))
#define CHECK_EQ(actual, expected) check::Equal((actual), (expected), #actual, __FILE__, __LINE__)
#define CHECK_CONTAINS(text, part) check::Contains((text), (part), __FILE__, __LINE__)
