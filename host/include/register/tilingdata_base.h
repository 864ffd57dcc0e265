// The macros that define tiling data on the host. `ascendstep build` makes the kernel's struct from what they record.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <type_traits>
#include <vector>

#include "graph/ascend_string.h"
#include "securec.h"

#pragma GCC visibility push(default)

namespace optiling {

// As in CANN, a field is aligned to its own size, and a nested struct and the whole to 8 bytes.
class TilingDef {
public:
    struct Field {
        const char* type;
        const char* name;
        size_t offset;
        size_t bytes;
        // 0 unless the field is an array.
        size_t count;
        // For a nested struct, where its member lies in this object.
        ptrdiff_t member;
        bool isTilingDef;
    };

    TilingDef();
    TilingDef(const TilingDef&);
    TilingDef& operator=(const TilingDef&);
    ~TilingDef();

    size_t GetDataSize() const;
    // Throws if the buffer is too small.
    void SaveToBuffer(void* data, size_t capacity);
    // From now on the setters write there.
    void SetDataPtr(void* data);
    const char* GetTilingClassName() const { return className_; }

    const std::vector<Field>& Fields() const { return fields_; }
    const TilingDef& Nested(const Field& field) const;

protected:
    size_t AddField(const char* type, const char* name, size_t itemBytes, size_t count);
    size_t AddStruct(const char* type, const char* name, const TilingDef& member);
    size_t AddPlainStruct(const char* type, const char* name, const void* member, size_t bytes);
    // A struct of the Ascend C library, such as TCubeTiling.
    template <typename T, typename = std::enable_if_t<std::is_trivially_copyable_v<T>>>
    size_t AddStruct(const char* type, const char* name, const T& member) {
        return AddPlainStruct(type, name, &member, sizeof(T));
    }
    void* FieldAt(size_t offset) const;

    const char* className_ = "";

private:
    size_t Append(Field field, size_t alignment);

    std::vector<Field> fields_;
    std::vector<uint64_t> words_;
    uint8_t* external_ = nullptr;
};

}  // namespace optiling

namespace ascendstep {

// `name` is an operator's type, alone or followed by an underscore and a tiling key.
bool RegisterTilingData(const char* name, const optiling::TilingDef& layout);

}  // namespace ascendstep

#pragma GCC visibility pop

#define BEGIN_TILING_DATA_DEF(Class)             \
    class Class : public ::optiling::TilingDef { \
    public:                                      \
        Class() { className_ = #Class; }         \
        explicit Class(void* data) : Class() {   \
            if (data) SetDataPtr(data);          \
        }

#define TILING_DATA_FIELD_DEF(Type, name)                                                   \
public:                                                                                     \
    void set_##name(Type newValue) { *static_cast<Type*>(FieldAt(name##_at_)) = newValue; } \
    Type get_##name() const { return *static_cast<Type*>(FieldAt(name##_at_)); }            \
    size_t name##_at_ = AddField(#Type, #name, sizeof(Type), 0);

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                                         \
public:                                                                                                      \
    void set_##name(const Type* items) { std::memmove(FieldAt(name##_at_), items, (count) * sizeof(Type)); } \
    Type* get_##name() const { return static_cast<Type*>(FieldAt(name##_at_)); }                             \
    size_t name##_at_ = AddField(#Type, #name, sizeof(Type), count);

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
public:                                          \
    Type name;                                   \
    size_t name##_at_ = AddStruct(#Type, #name, name);

#define END_TILING_DATA_DEF \
    }                       \
    ;

#define REGISTER_TILING_DATA_CLASS(opType, Class)                            \
    [[maybe_unused]] static const bool g_##opType##Class##_registered = [] { \
        static const Class layout;                                           \
        return ::ascendstep::RegisterTilingData(#opType, layout);            \
    }();
