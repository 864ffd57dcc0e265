#include "aclnn/host_values.h"

#include <cmath>
#include <cstring>

#include "acl/failure.h"
#include "aclnn/combinations.h"
#include "aclnn/opdev/op_errno.h"
#include "aclnn/operator.h"

namespace ascendstep {
namespace {

struct Float16 {
    explicit Float16(long double value = 0) : bits(aclFloatToFloat16(static_cast<float>(value))) {}
    explicit operator long double() const { return aclFloat16ToFloat(bits); }

    aclFloat16 bits;
};

struct BFloat16 {
    explicit BFloat16(long double value = 0) {
        const auto single = static_cast<float>(value);
        uint32_t word;
        std::memcpy(&word, &single, sizeof(word));
        bits = std::isnan(single) ? 0x7FC0 : (word + 0x7FFF + (word >> 16 & 1)) >> 16;
    }
    explicit operator long double() const {
        const uint32_t word = uint32_t{bits} << 16;
        float single;
        std::memcpy(&single, &word, sizeof(single));
        return single;
    }

    uint16_t bits;
};

// Calls visit with a value of the C++ type.
template <typename Visit>
void WithElementType(ge::DataType dataType, Visit visit) {
    // clang-format off
    switch (dataType) {
        case ge::DT_FLOAT: return visit(float{});
        case ge::DT_DOUBLE: return visit(double{});
        case ge::DT_FLOAT16: return visit(Float16{});
        case ge::DT_BF16: return visit(BFloat16{});
        case ge::DT_BOOL: return visit(bool{});
        case ge::DT_INT8: return visit(int8_t{});
        case ge::DT_INT16: return visit(int16_t{});
        case ge::DT_INT32: return visit(int32_t{});
        case ge::DT_INT64: return visit(int64_t{});
        case ge::DT_UINT8: return visit(uint8_t{});
        case ge::DT_UINT16: return visit(uint16_t{});
        case ge::DT_UINT32: return visit(uint32_t{});
        case ge::DT_UINT64: return visit(uint64_t{});
        default: Fail(ACLNN_ERR_PARAM_INVALID, "the simulator has no scalars of dtype ", DataTypeName(dataType));
    }
    // clang-format on
}

}  // namespace

void StoreScalar(const aclScalar& scalar, ge::DataType dataType, void* element) {
    // This type holds every 64-bit integer exactly.
    long double value = 0;
    WithElementType(scalar.GetDataType(), [&](auto given) {
        std::memcpy(static_cast<void*>(&given), scalar.GetData(), sizeof(given));
        value = static_cast<long double>(given);
    });
    WithElementType(dataType, [&](auto converted) {
        using T = decltype(converted);
        if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
            if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
                Fail(ACLNN_ERR_PARAM_INVALID, "the scalar ", value, " does not fit ", DataTypeName(dataType));
            }
        }
        converted = static_cast<T>(value);
        std::memcpy(element, &converted, sizeof(converted));
    });
}

NodeTensor HostTensor(const std::vector<aclScalar>& values, ge::DataType dataType) {
    if (dataType == ge::DT_UNDEFINED && !values.empty()) dataType = values[0].GetDataType();
    NodeTensor tensor = DescribeTensor({static_cast<int64_t>(values.size())}, dataType);
    const size_t itemBytes = std::max(ge::GetSizeByDataType(dataType), 0);
    // A kernel may copy whole blocks of 32 bytes.
    tensor.hostValues.resize((values.size() * itemBytes / 32 + 1) * 4);
    auto* bytes = reinterpret_cast<uint8_t*>(tensor.hostValues.data());
    for (size_t i = 0; i < values.size(); ++i) StoreScalar(values[i], dataType, bytes + i * itemBytes);
    return tensor;
}

}  // namespace ascendstep
