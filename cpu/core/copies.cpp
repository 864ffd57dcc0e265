// Copies, single elements and tensor lists.
#include <algorithm>

#include "core.h"
#include "kernel_operator_list_tensor_intf.h"
#include "product.h"

namespace ascendstep::aicore {
namespace {

template <typename Copy>
void ForEachRow(uint8_t* dst, uint64_t dstBytes, const uint8_t* src, uint64_t srcBytes, const Rows& rows, Copy copy) {
    if (rows.bytes == 0) return;
    for (uint64_t row = 0; row < rows.count; ++row) {
        copy(dst + row * (dstBytes + rows.dstGap), src + row * (srcBytes + rows.srcGap));
    }
}

}  // namespace

void CopyRows(const Site&, const Local& dst, const Global& src, const Rows& rows, const Padding& padding) {
    const uint64_t unit = padding.elementBytes;
    const uint64_t left = padding.left * unit;
    const uint64_t padded = RoundUp(left + rows.bytes + padding.right * unit, kBlockBytes);
    const bool hasValue = padding.hasValue && padding.left + padding.right > 0;
    ForEachRow(BytesAt(dst), padded, BytesAt(src), rows.bytes, rows, [&](uint8_t* to, const uint8_t* from) {
        std::memcpy(to + left, from, rows.bytes);
        if (!hasValue) return;
        for (uint64_t at = 0; at < left; at += unit) std::memcpy(to + at, &padding.value, unit);
        for (uint64_t at = left + rows.bytes; at + unit <= padded; at += unit)
            std::memcpy(to + at, &padding.value, unit);
    });
}

void CopyRows(const Site&, const Global& dst, const Local& src, const Rows& rows) {
    const std::optional<AtomicMode> atomic = registers.atomic;
    const uint64_t padded = RoundUp(rows.bytes, kBlockBytes);
    ForEachRow(BytesAt(dst), rows.bytes, BytesAt(src), padded, rows, [&](uint8_t* to, const uint8_t* from) {
        if (atomic) return CombineAtomically(atomic->op, atomic->type, to, from, rows.bytes / SizeOf(atomic->type));
        std::memcpy(to, from, rows.bytes);
    });
}

void CopyRows(const Site&, const Local& dst, const Local& src, const Rows& rows) {
    ForEachRow(BytesAt(dst), rows.bytes, BytesAt(src), rows.bytes, rows,
               [&](uint8_t* to, const uint8_t* from) { std::memmove(to, from, rows.bytes); });
}

void BeginAtomic(const Site&, Op op, Type type) { registers.atomic = AtomicMode{op, type}; }

void ReadScalar(const Site&, const Local& at, void* value, size_t bytes) { std::memcpy(value, BytesAt(at), bytes); }
void ReadScalar(const Site&, const Global& at, void* value, size_t bytes) { std::memcpy(value, BytesAt(at), bytes); }

void WriteScalar(const Site&, const Local& at, const void* value, size_t bytes) {
    std::memcpy(BytesAt(at), value, bytes);
}

void WriteScalar(const Site&, const Global& at, const void* value, size_t bytes) {
    std::memcpy(BytesAt(at), value, bytes);
}

void FlushScalarCache(const Global&, bool) {}

TensorList DecodeList(const Site&, const void* data) {
    const auto* words = static_cast<const uint64_t*>(data);
    return {words + 1, words + words[0] / sizeof(uint64_t), static_cast<uint32_t>(words[1])};
}

// As the chip reads it: from the first record, or else from the last, which it takes to be as long.
uint32_t ListSize(const Site&, const TensorList& list) {
    const uint32_t stated = list.records[0] >> 32;
    return stated ? stated : (list.pointers - list.records) / (1 + std::max(list.rank, 1u));
}

void* ListEntry(const Site&, const TensorList& list, uint32_t index) {
    return reinterpret_cast<void*>(list.pointers[index]);
}

void ListShape(const Site&, const TensorList& list, uint32_t index, uint64_t* shape) {
    std::copy_n(list.records + uint64_t{index} * (1 + list.rank) + 1, list.rank, shape);
}

}  // namespace ascendstep::aicore

void AscendC::SetAtomicNone() { aicore::registers.atomic.reset(); }
