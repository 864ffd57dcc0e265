#include "reports.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>

namespace ascendstep::aicore {
namespace {

// A program may launch a kernel thousands of times, so it prints each remark once, whatever its bytes and core.
void PrintIfNew(const std::string& identity, const std::string& remark) {
    static std::mutex mutex;
    static auto* const printed = new std::set<std::string>;
    const std::lock_guard lock(mutex);
    if (!printed->insert(identity).second) return;
    std::fflush(stdout);
    std::fprintf(stderr, "ascendstep: %s\n", remark.c_str());
}

// `ascendstep verify` names a file, to put the remarks in its own report.
void Publish(const std::string& identity, const std::string& remark) {
    const char* path = std::getenv("ASCENDSTEP_REMARKS_FILE");
    if (!path) return PrintIfNew(identity, remark);
    std::ofstream(path, std::ios::app) << identity << '\0' << remark << '\0';
}

}  // namespace

bool Reports::Add(uint32_t core, Severity severity, const Violation& violation) {
    // What follows a stop is only the other cores' unwinding.
    if (isStopped_) return false;
    if (isStrict_ && severity == Severity::kTolerated) severity = Severity::kWrong;
    const Place one{violation.places[0].file, violation.places[0].line};
    const Place other{violation.places[1].file, violation.places[1].line};
    const auto& [first, second] = std::minmax(one, other);
    const auto [entry, isNew] = seen_.try_emplace({violation.rule, severity, first, second}, kError);
    Kind& kind = entry->second;
    if (!isNew) return kind == kWaived;

    std::string text = Join({violation.rule, " in kernel ", kernel_, ", on core ", core, violation.lines});
    const std::string* reason = waivers.Find(violation);
    if (reason && severity != Severity::kFatal) {
        kind = kWaived;
        text = Join({"waived: ", text, "\n  reason: ", *reason});
    } else {
        kind = severity == Severity::kTolerated ? kTolerated : kError;
        text = Join({kind == kTolerated ? "tolerated: " : "", text, violation.advice,
                     reason ? "\n  its waiver does not apply, since the kernel cannot go on" : ""});
        isStopped_ = severity >= Severity::kUnsafe;
    }
    const std::string identity = Join({int{kind}, " ", kernel_, " ", violation.rule, " ", first.first.data(), ":",
                                       first.second, " ", second.first.data(), ":", second.second});
    // One line may be waived both where it is tolerated and where it is not.
    const auto isSame = [&](const Text& earlier) { return earlier.identity == identity; };
    if (!isStopped_ && std::any_of(texts_[kind].begin(), texts_[kind].end(), isSame)) return kind == kWaived;
    texts_[kind].push_back({identity, text});
    return kind == kWaived;
}

std::optional<std::string> Reports::Conclude() const {
    if (texts_[kError].empty()) {
        for (const std::vector<Text>& remarks : texts_) {
            for (const Text& remark : remarks) Publish(remark.identity, remark.text);
        }
        return std::nullopt;
    }
    std::string all;
    size_t count = 0;
    for (const std::vector<Text>& texts : texts_) {
        for (const Text& each : texts) all += (count++ ? "\n" : "") + each.text;
    }
    if (count == 1) return all;
    const size_t errors = texts_[kError].size();
    all += Join({"\n", errors, errors == 1 ? " error" : " errors"});
    if (!texts_[kTolerated].empty()) all += Join({", ", texts_[kTolerated].size(), " tolerated"});
    if (!texts_[kWaived].empty()) all += Join({", ", texts_[kWaived].size(), " waived"});
    return all + (isStopped_ ? "; the kernel could not run to its end" : "");
}

}  // namespace ascendstep::aicore
