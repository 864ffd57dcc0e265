// Views of the Unified Buffer and of global memory, and the scalar unit's access to both.
#pragma once

#include "ascendstep/ascendc/base.h"
#include "ascendstep/ascendc/modes.h"

namespace ascendstep::aicore {

void ReadScalar(const Site& site, const Local& place, void* value, size_t bytes);
void ReadScalar(const Site& site, const Global& place, void* value, size_t bytes);
void WriteScalar(const Site& site, const Local& place, const void* value, size_t bytes);
void WriteScalar(const Site& site, const Global& place, const void* value, size_t bytes);
void FlushScalarCache(const Global& place, bool everyLine);

// A static tensor's place, which the kernel chose itself.
Local PlaceAt(const Site& site, uint64_t offset, uint64_t bytes);

// What a LocalTensor's GetPhyAddr gives, and the way back. It is an address that the kernel can dereference.
uint64_t RawAddress(const Local& place);
Local PlaceOfRawAddress(const Site& site, uint64_t address);

// A launch translates its arguments, but an address from aclrtMalloc may also come in a struct or a tensor list.
uintptr_t ReachableAddress(const void* pointer);

// An operator cannot have a default argument, so its one argument brings the caller's line along.
struct Index {
    Index(uint64_t index, ASCENDSTEP_CALLER) : value(index), from(caller) {}
    uint64_t value;
    Caller from;
};

// What tensor(i) gives: it is read or written like a reference, under the checks.
template <typename Tensor>
struct Element {
    using T = typename Tensor::PrimType;
    operator T() const { return tensor.GetValue(index.value, index.from); }
    template <typename U, std::enable_if_t<std::is_arithmetic_v<U> && std::is_class_v<T>, bool> = true>
    explicit operator U() const {
        return static_cast<U>(tensor.GetValue(index.value, index.from));
    }
    void operator=(T value) { tensor.SetValue(index.value, value, index.from); }
    void operator=(const Element& other) { *this = static_cast<T>(other); }
    void operator+=(T value) { *this = static_cast<T>(*this) + value; }
    void operator-=(T value) { *this = static_cast<T>(*this) - value; }

    Tensor tensor;
    Index index;
};

}  // namespace ascendstep::aicore

namespace AscendC {

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_OUT = 2 };
enum class DataFormat : uint8_t { ND, NZ };

inline constexpr int32_t K_MAX_DIM = 8;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t rank, const uint32_t sizes[], DataFormat = DataFormat::ND) : shapeDim(rank) {
        for (int i = 0; i < rank && i < K_MAX_DIM; ++i) shape[i] = sizes[i];
    }

    uint8_t shapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
};

template <typename T>
class ASCENDSTEP_SIMD_TAG LocalTensor {
public:
    using PrimType = T;

    LocalTensor() = default;
    LocalTensor(const aicore::Local& place, uint32_t bytes, uint8_t* tile = nullptr)
        : place_(place), bytes_(bytes), tile_(tile) {}
    LocalTensor(TPosition, uint32_t byteOffset, uint32_t size, ASCENDSTEP_CALLER)
        : LocalTensor(aicore::PlaceAt({"LocalTensor", caller}, byteOffset, size * sizeof(T)), size * sizeof(T)) {}

    // It serves `dst = a + b` and its kin.
    template <typename Expression, typename = typename Expression::IsTensorExpression>
    void operator=(const Expression& expression) const {
        expression.AssignTo(*this);
    }

    LocalTensor operator[](uint32_t offset) const {
        const uint64_t skipped = uint64_t{offset} * sizeof(T);
        const uint32_t left = skipped < bytes_ ? static_cast<uint32_t>(bytes_ - skipped) : 0;
        return {{place_.address + skipped, place_.buffer, place_.lease}, left, tile_ ? tile_ + skipped : nullptr};
    }

    template <typename U>
    LocalTensor<U> ReinterpretCast() const {
        return {place_, bytes_, tile_};
    }

    T GetValue(uint32_t index, ASCENDSTEP_CALLER) const {
        T value;
        aicore::ReadScalar({"GetValue", caller}, (*this)[index].place_, &value, sizeof(T));
        return value;
    }

    template <typename U>
    void SetValue(uint32_t index, U value, ASCENDSTEP_CALLER) const {
        const T converted = static_cast<T>(value);
        aicore::WriteScalar({"SetValue", caller}, (*this)[index].place_, &converted, sizeof(T));
    }

    aicore::Element<LocalTensor> operator()(aicore::Index index) const { return {*this, index}; }
    uint32_t GetSize() const { return bytes_ / sizeof(T); }
    void SetSize(uint32_t size) { bytes_ = size * sizeof(T); }
    void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
    uint64_t GetPhyAddr(uint32_t offset = 0) const { return aicore::RawAddress((*this)[offset].place_); }

    friend const aicore::Local& PlaceOf(const LocalTensor& tensor) { return tensor.place_; }
    friend uint8_t* TileOf(const LocalTensor& tensor) { return tensor.tile_; }

private:
    aicore::Local place_;
    uint32_t bytes_ = 0;
    // A SIMD tile's address. The compiler can follow a pointer, and then keeps the tile in registers.
    uint8_t* tile_ = nullptr;
};

template <typename T>
class GlobalTensor {
public:
    using PrimType = T;

    // As on the chip, `size` limits nothing. Accesses are checked against the allocation.
    void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
        place_.origin = aicore::kChecked ? aicore::ReachableAddress(buffer) : reinterpret_cast<uintptr_t>(buffer);
        place_.address = place_.origin;
        size_ = size;
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.place_.address += offset * sizeof(T);
        rest.size_ -= offset < size_ ? offset : size_;
        return rest;
    }

    T GetValue(uint64_t offset, ASCENDSTEP_CALLER) const {
        T value;
        if constexpr (aicore::kChecked) {
            aicore::ReadScalar({"GetValue", caller}, (*this)[offset].place_, &value, sizeof(T));
        } else {
            std::memcpy(&value, GetPhyAddr(offset), sizeof(T));
        }
        return value;
    }

    void SetValue(uint64_t offset, T value, ASCENDSTEP_CALLER) {
        aicore::WriteScalar({"SetValue", caller}, (*this)[offset].place_, &value, sizeof(T));
    }

    aicore::Element<GlobalTensor> operator()(aicore::Index index) const { return {*this, index}; }
    const T* GetPhyAddr() const { return GetPhyAddr(0); }
    T* GetPhyAddr(uint64_t offset) const { return reinterpret_cast<T*>((*this)[offset].place_.address); }
    uint64_t GetSize() const { return size_; }

    // The hint changes a copy's speed and nothing else.
    template <CacheRwMode rwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode mode) {
        place_.bypassesL2 = mode == CacheMode::CACHE_MODE_DISABLE;
    }

    friend const aicore::Global& PlaceOf(const GlobalTensor& tensor) { return tensor.place_; }

private:
    aicore::Global place_;
    uint64_t size_ = 0;
};

template <typename T, CacheLine lines, DcciDst destination = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    aicore::FlushScalarCache(PlaceOf(tensor), lines == CacheLine::ENTIRE_DATA_CACHE);
}

template <typename T>
T ReadGmByPassDCache(T* address, ASCENDSTEP_CALLER) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    aicore::FlushScalarCache(PlaceOf(tensor), false);
    return tensor.GetValue(0, caller);
}

template <typename T>
void WriteGmByPassDCache(T* address, T value, ASCENDSTEP_CALLER) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    aicore::FlushScalarCache(PlaceOf(tensor), false);
    tensor.SetValue(0, value, caller);
    aicore::FlushScalarCache(PlaceOf(tensor), false);
}

}  // namespace AscendC
