// Reports that the user has judged harmless. A line of their file reads "FILE:LINE: RULE: REASON".
#pragma once

#include <optional>
#include <vector>

#include "report.h"

namespace ascendstep::aicore {

class Waivers {
public:
    // Returns what is wrong with the file, if anything is.
    std::optional<std::string> Read(const std::string& path);

    // The reason given for this rule at either of the violation's lines, or null.
    const std::string* Find(const Violation& violation) const;

private:
    struct Waiver {
        std::string place;
        std::string rule;
        std::string reason;
    };

    static std::optional<Waiver> Parse(const std::string& line);

    std::vector<Waiver> waivers_;
};

}  // namespace ascendstep::aicore
