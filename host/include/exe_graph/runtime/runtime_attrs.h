// An operator's attributes, in the order of its OpDef.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "continuous_vector.h"

namespace gert {

// CANN reinterprets an attribute that is read as the wrong type. Here that read gives null, unless it is of an
// integer as another integer, which works there.
class RuntimeAttrs {
public:
    using Value = std::variant<bool, int64_t, float, TypedContinuousVector<int64_t>, TypedContinuousVector<float>,
                               TypedContinuousVector<bool>, std::string>;

    explicit RuntimeAttrs(std::vector<Value> values = {}) : values_(std::move(values)) {}

    size_t GetAttrNum() const { return values_.size(); }

    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        if (index >= values_.size()) return nullptr;
        const Value* value = &values_[index];
        if constexpr (std::is_same_v<T, char>) {
            const std::string* text = std::get_if<std::string>(value);
            return text ? text->c_str() : nullptr;
        } else if constexpr (std::is_same_v<T, ContinuousVector>) {
            if (const T* list = std::get_if<TypedContinuousVector<int64_t>>(value)) return list;
            if (const T* list = std::get_if<TypedContinuousVector<float>>(value)) return list;
            return std::get_if<TypedContinuousVector<bool>>(value);
        } else if constexpr ((std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>) {
            return reinterpret_cast<const T*>(std::get_if<int64_t>(value));
        } else if constexpr (std::is_same_v<T, double>) {
            return nullptr;
        } else {
            return std::get_if<std::remove_const_t<T>>(value);
        }
    }
    const Value& At(size_t index) const { return values_[index]; }
    const char* GetStr(const size_t index) const { return GetAttrPointer<char>(index); }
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
