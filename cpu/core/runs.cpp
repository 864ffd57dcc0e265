#include "runs.h"

namespace ascendstep::aicore {

void LoadMaskRegister(const Site&, const Mask& mask, uint32_t) {
    const auto ones = [](uint64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; };
    Registers& own = registers;
    const bool isLiteral = mask.isBits || own.maskIsCounter;
    own.mask[0] = isLiteral ? mask.low : ones(mask.low);
    own.mask[1] = isLiteral ? mask.high : ones(std::max<uint64_t>(mask.low, 64) - 64);
}

Runs::Runs(const Lanes& call, uint32_t elementBytes)
    : lanes(AscendC::ONE_REPEAT_BYTE_SIZE / elementBytes), isDense_(call.isCount && call.setsMask) {
    Registers& own = registers;
    if (isDense_) {
        elements = call.number;
        own = {false, {~uint64_t{0}, ~uint64_t{0}}, own.atomic};
    } else {
        if (call.setsMask) LoadMaskRegister({}, call.mask, elementBytes);
        elements = own.maskIsCounter ? own.mask[0] : (call.isCount ? 1 : call.number) * lanes;
        if (!own.maskIsCounter) std::copy_n(own.mask, 2, mask_);
    }
    repeats = (elements + lanes - 1) >> __builtin_ctz(lanes);
}

}  // namespace ascendstep::aicore

void AscendC::SetMaskCount() { aicore::registers.maskIsCounter = true; }
void AscendC::SetMaskNorm() { aicore::registers.maskIsCounter = false; }
void AscendC::ResetMask() { std::fill_n(aicore::registers.mask, 2, ~uint64_t{0}); }
