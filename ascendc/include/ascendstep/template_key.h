// Behind GET_TPL_TILING_KEY. The first parameter takes the key's lowest bits.
#pragma once

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <vector>

namespace ascendstep {

struct TemplateParameter {
    // A key holds the value itself, except that it holds a kListed value's place among those declared.
    enum Kind { kNumber, kType, kListed, kKernelType };

    // A kListed parameter is declared as a list, as a number of ranges with their ends, or as ranges and then a list.
    std::vector<uint64_t> Values() const {
        constexpr uint64_t kList = 1;
        if (declared.at(0) == kList) return {declared.begin() + 1, declared.end()};
        std::vector<uint64_t> values;
        size_t at = 2;
        for (uint64_t range = 0; range < declared.at(1); ++range, at += 2) {
            for (uint64_t value = declared.at(at); value <= declared.at(at + 1); ++value) values.push_back(value);
        }
        values.insert(values.end(), declared.begin() + at, declared.end());
        return values;
    }

    Kind kind;
    const char* name;
    uint32_t bits;
    std::vector<uint64_t> declared;
};

// As with CANN, an undeclared value prints a message and gives a key that no kernel has.
template <typename... Arguments>
uint64_t TemplateKey(const std::vector<TemplateParameter>& parameters, Arguments... arguments) {
    const uint64_t values[] = {static_cast<uint64_t>(arguments)...};
    uint64_t key = 0;
    uint32_t shift = 0;
    for (size_t i = 0; i < std::min(parameters.size(), sizeof...(arguments)) && shift < 64; ++i) {
        uint64_t code = values[i];
        if (parameters[i].kind == TemplateParameter::kListed) {
            const std::vector<uint64_t> listed = parameters[i].Values();
            code = std::find(listed.begin(), listed.end(), values[i]) - listed.begin();
            if (code == listed.size()) {
                std::fprintf(stderr, "ascendstep: ASCENDC_TPL_UINT_DECL does not list %" PRIu64 " for %s\n", values[i],
                             parameters[i].name);
                return ~uint64_t{0};
            }
        }
        key |= code << shift;
        shift += parameters[i].bits;
    }
    return key;
}

}  // namespace ascendstep
