#include "acl/failure.h"
#include "acl/host_heap.h"
#include "aclnn/opdev/op_errno.h"
#include "register/tilingdata_base.h"

namespace optiling {

TilingDef::TilingDef() = default;
TilingDef::TilingDef(const TilingDef&) = default;
TilingDef& TilingDef::operator=(const TilingDef&) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::GetDataSize() const { return words_.size() * sizeof(uint64_t); }

size_t TilingDef::Append(Field field, size_t alignment) {
    const size_t end = fields_.empty() ? 0 : fields_.back().offset + fields_.back().bytes;
    field.offset = ascendstep::AlignUp(end, alignment);
    words_.resize(ascendstep::AlignUp(field.offset + field.bytes, sizeof(uint64_t)) / sizeof(uint64_t));
    fields_.push_back(field);
    return field.offset;
}

size_t TilingDef::AddField(const char* type, const char* name, size_t itemBytes, size_t count) {
    return Append({type, name, 0, itemBytes * std::max<size_t>(count, 1), count, 0, false}, itemBytes);
}

size_t TilingDef::AddPlainStruct(const char* type, const char* name, const void* member, size_t bytes) {
    const ptrdiff_t distance = static_cast<const char*>(member) - reinterpret_cast<const char*>(this);
    return Append({type, name, 0, bytes, 0, distance, false}, sizeof(uint64_t));
}

size_t TilingDef::AddStruct(const char* type, const char* name, const TilingDef& member) {
    const size_t offset = AddPlainStruct(type, name, &member, member.GetDataSize());
    fields_.back().isTilingDef = true;
    return offset;
}

const TilingDef& TilingDef::Nested(const Field& field) const {
    return *reinterpret_cast<const TilingDef*>(reinterpret_cast<const char*>(this) + field.member);
}

void* TilingDef::FieldAt(size_t offset) const {
    return (external_ ? external_ : reinterpret_cast<uint8_t*>(const_cast<uint64_t*>(words_.data()))) + offset;
}

void TilingDef::SetDataPtr(void* data) {
    external_ = static_cast<uint8_t*>(data);
    for (const Field& field : fields_) {
        if (field.isTilingDef) const_cast<TilingDef&>(Nested(field)).SetDataPtr(external_ + field.offset);
    }
}

void TilingDef::SaveToBuffer(void* data, size_t capacity) {
    if (capacity < GetDataSize()) {
        ascendstep::Fail(ACLNN_ERR_INNER_TILING_ERROR, className_, " has ", GetDataSize(),
                         " bytes, but SaveToBuffer has room for ", capacity);
    }
    if (words_.empty()) return;
    std::memmove(data, FieldAt(0), GetDataSize());
    for (const Field& field : fields_) {
        void* place = static_cast<uint8_t*>(data) + field.offset;
        if (field.isTilingDef) {
            const_cast<TilingDef&>(Nested(field)).SaveToBuffer(place, field.bytes);
        } else if (field.member) {
            std::memcpy(place, reinterpret_cast<const char*>(this) + field.member, field.bytes);
        }
    }
}

}  // namespace optiling
