#include "rebinding.h"

#include <algorithm>

namespace {

aclnnStatus SetAddress(aclOpExecutor* executor, const AscendstepBinding& binding, void* address) {
    if (binding.item < 0) {
        const auto set = binding.isOutput ? aclSetOutputTensorAddr : aclSetInputTensorAddr;
        return set(executor, binding.index, static_cast<aclTensor*>(binding.descriptor), address);
    }
    const auto set = binding.isOutput ? aclSetDynamicOutputTensorAddr : aclSetDynamicInputTensorAddr;
    return set(executor, binding.index, binding.item, static_cast<aclTensorList*>(binding.descriptor), address);
}

}  // namespace

bool ascendstepCheckAddresses(const AscendstepExtent* inputs, size_t inputCount, AscendstepExtent* outputs,
                              size_t outputCount, const uint64_t* addresses) {
    using Extent = AscendstepExtent;
    const auto begin = [&](const Extent& extent) { return addresses[extent.slot] + extent.begin; };
    const auto end = [&](const Extent& extent) { return addresses[extent.slot] + extent.end; };
    const auto isUsable = [&](const Extent& extent) {
        return addresses[extent.slot] != 0 && (addresses[extent.slot] & (extent.alignment - 1)) == 0;
    };
    const auto byAddress = [&](const Extent& a, const Extent& b) { return begin(a) < begin(b); };
    const auto overlap = [&](const Extent& a, const Extent& b) { return end(a) > begin(b); };

    Extent* const last = outputs + outputCount;
    // Outputs seldom move, so they are usually still in order.
    if (!std::is_sorted(outputs, last, byAddress)) std::sort(outputs, last, byAddress);
    if (!std::all_of(outputs, last, isUsable) || std::adjacent_find(outputs, last, overlap) != last) return false;
    return std::all_of(inputs, inputs + inputCount, [&](const Extent& input) {
        const Extent* next = std::partition_point(outputs, last, [&](const Extent& o) { return !overlap(o, input); });
        const bool apart = next == last || !overlap(input, *next);
        return isUsable(input) && (apart || (begin(*next) == begin(input) && next->twin == input.twin));
    });
}

aclnnStatus ascendstepRebind(aclOpExecutor* executor, AscendstepBinding* bindings, size_t count,
                             const uint64_t* addresses) {
    for (AscendstepBinding* binding = bindings; binding != bindings + count; ++binding) {
        const uint64_t address = addresses[binding->slot];
        if (address == binding->address) continue;
        if (const aclnnStatus status = SetAddress(executor, *binding, reinterpret_cast<void*>(address))) return status;
        binding->address = address;
    }
    return 0;
}
