#include "waivers.h"

#include <algorithm>
#include <fstream>

namespace ascendstep::aicore {
namespace {

std::string Trimmed(const std::string& text) {
    constexpr char kBlanks[] = " \t\r";
    const size_t first = text.find_first_not_of(kBlanks);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

// A waiver may leave out any of the folders.
bool IsAt(const std::string& waived, const Caller& caller) {
    const std::string place = "/" + PlaceText(caller);
    return place.size() > waived.size() && place.substr(place.size() - waived.size() - 1) == "/" + waived;
}

}  // namespace

std::optional<std::string> Waivers::Read(const std::string& path) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::ifstream file(path);
    std::string line;
    for (int number = 1; std::getline(file, line); ++number) {
        line = Trimmed(line.substr(line.rfind(kByteOrderMark, 0) == 0 ? kByteOrderMark.size() : 0));
        if (line.empty() || line[0] == '#') continue;
        const std::optional<Waiver> waiver = Parse(line);
        if (!waiver) {
            return Join({path, ":", number,
                         ": a waiver must read FILE:LINE: RULE: REASON, as in \"add.cpp:42: core-race: every core "
                         "raises the same flag\""});
        }
        waivers_.push_back(*waiver);
    }
    if (!file.eof()) return "the waivers in " + path + " cannot be read";
    return std::nullopt;
}

std::optional<Waivers::Waiver> Waivers::Parse(const std::string& line) {
    const size_t placeEnd = line.find(": ");
    const size_t ruleEnd = placeEnd == std::string::npos ? placeEnd : line.find(':', placeEnd + 1);
    if (ruleEnd == std::string::npos) return std::nullopt;
    const Waiver waiver{line.substr(0, placeEnd), Trimmed(line.substr(placeEnd + 1, ruleEnd - placeEnd - 1)),
                        Trimmed(line.substr(ruleEnd + 1))};
    const bool isRule = std::find(std::begin(rule::kAll), std::end(rule::kAll), waiver.rule) != std::end(rule::kAll);
    // Only a kernel's name, which stands for its raw pointers, has no line.
    const bool lacksLine = waiver.place.find('.') != std::string::npos && waiver.place.find(':') == std::string::npos;
    if (waiver.place.empty() || lacksLine || !isRule || waiver.reason.empty()) return std::nullopt;
    return waiver;
}

const std::string* Waivers::Find(const Violation& violation) const {
    for (const Waiver& waiver : waivers_) {
        if (waiver.rule != violation.rule) continue;
        if (IsAt(waiver.place, violation.places[0]) || IsAt(waiver.place, violation.places[1])) return &waiver.reason;
    }
    return nullptr;
}

}  // namespace ascendstep::aicore
