// An operator's attributes, in the order of its OpDef.
#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "continuous_vector.h"

namespace gert {

// CANN reinterprets an attribute that is read as the wrong type. Here that read gives null.
class RuntimeAttrs {
public:
    using Value = std::variant<bool, int64_t, float, TypedContinuousVector<int64_t>, TypedContinuousVector<float>>;

    explicit RuntimeAttrs(std::vector<Value> values = {}) : values_(std::move(values)) {}

    size_t GetAttrNum() const { return values_.size(); }

    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        return index < values_.size() ? std::get_if<T>(&values_[index]) : nullptr;
    }
    const bool* GetBool(const size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(const size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(const size_t index) const { return GetAttrPointer<float>(index); }
    const TypedContinuousVector<int64_t>* GetListInt(const size_t index) const {
        return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
    }
    const TypedContinuousVector<float>* GetListFloat(const size_t index) const {
        return GetAttrPointer<TypedContinuousVector<float>>(index);
    }

private:
    std::vector<Value> values_;
};

}  // namespace gert
