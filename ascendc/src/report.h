// The rules, and what the user reads when a kernel breaks one.
#pragma once

#include <string>

#include "ascendstep/ascendc/base.h"

namespace ascendstep::aicore {

// docs/simulator.md explains each.
namespace rule {
inline constexpr char kPipeRace[] = "pipe-race";
inline constexpr char kCoreRace[] = "core-race";
inline constexpr char kScalarCache[] = "scalar-cache";
inline constexpr char kDeadlock[] = "deadlock";
inline constexpr char kLeftOver[] = "left-over";
inline constexpr char kOutOfBounds[] = "out-of-bounds";
inline constexpr char kUseAfterFree[] = "use-after-free";
inline constexpr char kMisaligned[] = "misaligned";
inline constexpr char kOverlap[] = "overlap";
inline constexpr char kLimit[] = "limit";
inline constexpr char kUninitialised[] = "uninitialised";
inline constexpr char kWrongOnChip[] = "wrong-on-chip";
inline constexpr char kMisuse[] = "misuse";
inline constexpr const char* kAll[] = {kPipeRace,      kCoreRace,     kScalarCache, kDeadlock, kLeftOver,
                                       kOutOfBounds,   kUseAfterFree, kMisaligned,  kOverlap,  kLimit,
                                       kUninitialised, kWrongOnChip,  kMisuse};
}  // namespace rule

enum class Severity {
    kTolerated,  // The chip gives right results.
    kWrong,      // The chip may give wrong results. The kernel goes on.
    kUnsafe,     // Going on could crash or hang the process, so the kernel does so only if the report is waived.
    kFatal,      // The kernel cannot go on.
};

// A piece of a message. Kept trivial, because messages are spelt out in many places and almost never built.
class Piece {
public:
    Piece(const char* text) : text_(text) {}
    Piece(const std::string& text) : text_(text.c_str()) {}
    template <typename T, std::enable_if_t<std::is_integral_v<T>, bool> = true>
    Piece(T number) : number_(static_cast<int64_t>(number)) {}

    std::string Text() const { return text_ ? text_ : std::to_string(number_); }

private:
    const char* text_ = nullptr;
    int64_t number_ = 0;
};

using Pieces = std::initializer_list<Piece>;

std::string Join(Pieces pieces);

// "file:line", or only the file where no line is known.
std::string PlaceText(const Caller& caller);

// A line of the report reads "file:line: Call what".
struct Violation {
    Violation(const char* broken, const Site& site, Pieces what, Pieces fix);
    Violation(const char* broken, const Site& site, Pieces what, const Site& other, Pieces otherWhat, Pieces fix);
    Violation(const char* broken, std::string text) : rule(broken), lines(std::move(text)) {}

    const char* rule;
    std::string lines;
    std::string advice;
    Caller places[2] = {{"", 0}, {"", 0}};
};

// Ends the kernel. The simulator throws the violation to where the core was started, and device `cpu` aborts.
[[noreturn]] void Stop(Violation violation);

// If the kernel goes on, returns whether the violation is waived. Device `cpu` aborts.
bool Report(Severity severity, const Violation& violation);

// Each ends the kernel.
[[noreturn]] void Fail(const char* rule, const Site& site, Pieces what, Pieces fix);
[[noreturn]] void Fail(const char* rule, const Site& site, Pieces what, const Site& other, Pieces otherWhat,
                       Pieces fix);

Violation PartialOverlap(const Site& site, const char* source);
[[noreturn]] inline void FailOverlap(const Site& site, const char* source) { Stop(PartialOverlap(site, source)); }

inline void RequireRange(const Site& site, const char* name, int64_t value, int64_t least, int64_t most,
                         const char* fix) {
    if (!kChecked || (value >= least && value <= most)) return;
    Fail(rule::kLimit, site, {"has ", name, " ", value, ", outside ", least, " to ", most}, {fix});
}

}  // namespace ascendstep::aicore
