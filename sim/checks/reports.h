// What one launch has been found to do wrong: each distinct violation once, and whether it counts.
#pragma once

#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "report.h"
#include "waivers.h"

namespace ascendstep::aicore {

class Reports {
public:
    // In a strict launch, what the chip tolerates is an error too.
    Reports(const char* kernel, bool isStrict) : kernel_(kernel), isStrict_(isStrict) {}

    // Returns whether it is waived.
    bool Add(uint32_t core, Severity severity, const Violation& violation);

    void Stop() { isStopped_ = true; }
    bool IsStopped() const { return isStopped_; }

    // Returns the text of all reports, if one is an error. Otherwise the launch passes, and they go to the user.
    std::optional<std::string> Conclude() const;

    Waivers waivers;

private:
    enum Kind : int { kError, kTolerated, kWaived, kKinds };

    struct Text {
        // The same for the same rule at the same lines.
        std::string identity;
        std::string text;
    };

    using Place = std::pair<std::string_view, int>;
    using Key = std::tuple<std::string_view, Severity, Place, Place>;

    const char* const kernel_;
    const bool isStrict_;
    bool isStopped_ = false;
    std::map<Key, Kind> seen_;
    std::vector<Text> texts_[kKinds];
};

}  // namespace ascendstep::aicore
