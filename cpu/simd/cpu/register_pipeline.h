// The tile pipeline on a CPU. A tile is one SIMD register of each stream, so the arithmetic never touches memory.
#pragma once

#include <cstring>
#include <utility>

#include "elementwise/core_range.h"
#include "elementwise/streams.h"
#include "kernel_operator.h"

namespace ascendstep {
inline namespace simd {

class Tile {
public:
    Tile(int64_t start, AscendC::Register* scratch) : start(start), scratch_(scratch) {}

    template <typename T>
    AscendC::LocalTensor<T> Scratch(Banks = Banks::kOdd) {
        return AscendC::LocalTensor<T>(scratch_++);
    }

    static constexpr int kMaxScratch = 16;
    const int64_t start;
    // The last tile is padded with zeros.
    static constexpr uint32_t count = lanes::kCount;

private:
    AscendC::Register* scratch_;
};

class TilePipeline {
public:
    TilePipeline(AscendC::TPipe&, const WorkSplit&) {}

    template <typename Arithmetic, typename... Streams>
    void Run(const Arithmetic& arithmetic, Range range, const Streams&... streams) {
        RunTiles(arithmetic, range, Routed<Streams>{streams, IsWorthBypassing(range, streams)}...);
    }

    template <typename Arithmetic, size_t... I, typename... Streams>
    static void RunTile(const Arithmetic& arithmetic, int64_t start, int64_t count, std::index_sequence<I...>,
                        const Streams&... streams) {
        AscendC::Register registers[sizeof...(Streams)];
        AscendC::Register scratch[Tile::kMaxScratch];
        Tile tile(start, scratch);
        (Load(registers[I], start, count, streams), ...);
        arithmetic(tile, AscendC::LocalTensor<typename Streams::Element>(&registers[I])...);
        (Store(registers[I], start, count, streams), ...);
    }

private:
    template <typename S>
    struct Routed : S {
        bool bypassesCache;
    };

    // The arithmetic comes by value: the compiler could not otherwise tell that the stores leave it alone.
    template <typename Arithmetic, typename... Streams>
    __attribute__((flatten, noinline)) static void RunTiles(const Arithmetic arithmetic, Range range,
                                                            Streams... streams) {
        constexpr auto kEach = std::index_sequence_for<Streams...>();
        int64_t start = range.begin;
        for (; start + lanes::kCount <= range.end; start += lanes::kCount) {
            if constexpr (((Streams::kBits < 32) || ...)) (Prefetch(start, streams), ...);
            RunTile(arithmetic, start, lanes::kCount, kEach, streams...);
        }
        if ((streams.bypassesCache || ...)) lanes::FinishUncachedStores();
        if (start < range.end) RunTile(arithmetic, start, range.end - start, kEach, streams...);
    }

    template <typename S>
    static constexpr bool kCanBypass = lanes::kHasUncachedStores && S::kWrites && S::kBits >= 16;

    // An ordinary store first reads the line that it overwrites. That is waste where the result is too large to stay in
    // the cache, unless the stream has just read that line anyway.
    template <typename S>
    static bool IsWorthBypassing(Range range, const S& stream) {
        constexpr int64_t kLeastBytes = 4 << 20;
        return kCanBypass<S> && stream.source != stream.destination &&
               S::Bytes(range.end - range.begin) >= kLeastBytes &&
               reinterpret_cast<uintptr_t>(stream.destination + FirstByte<S>(range.begin)) % lanes::kUncachedPiece == 0;
    }

    // Between two cache lines of a 16-bit stream there is too much arithmetic for the processor to run far enough
    // ahead by itself. With float32 streams alone it does, and hints only slow it. Prefetching past a tensor's end is
    // harmless.
    template <typename S>
    static void Prefetch(int64_t start, const S& stream) {
        constexpr uintptr_t kBytesAhead = 2560;
        if constexpr (S::kBits >= 16) {
            if (!S::kReads && stream.bypassesCache) return;
            const auto first = reinterpret_cast<uintptr_t>(S::kReads ? stream.source : stream.destination);
            __builtin_prefetch(reinterpret_cast<const void*>(first + FirstByte<S>(start) + kBytesAhead));
        }
    }

    template <typename S>
    static uint64_t FirstByte(int64_t start) {
        const auto index = static_cast<uint64_t>(start);
        return S::kBits >= 8 ? index * (S::kBits / 8) : index * S::kBits / 8;
    }

    template <typename S>
    static void Load(AscendC::Register& storage, int64_t start, int64_t count, const S& stream) {
        if constexpr (S::kReads) {
            auto& target = AscendC::LocalTensor<typename S::Element>(&storage).Lanes();
            std::remove_reference_t<decltype(target)> loaded{};
            std::memcpy(&loaded, stream.source + FirstByte<S>(start), S::Bytes(count));
            // Four lanes take only half of a mask's byte.
            if constexpr (S::kBits * lanes::kCount < 8) loaded >>= start * S::kBits % 8;
            target = loaded;
        }
    }

    template <typename S>
    static void Store(AscendC::Register& storage, int64_t start, int64_t count, const S& stream) {
        if constexpr (S::kWrites) {
            static_assert(S::kBits * lanes::kCount % 8 == 0, "a tile must write whole bytes");
            const auto stored = AscendC::LocalTensor<typename S::Element>(&storage).Lanes();
            uint8_t* const to = stream.destination + FirstByte<S>(start);
            if constexpr (kCanBypass<S>) {
                if (stream.bypassesCache && count == lanes::kCount) return lanes::StoreUncached(to, stored);
            }
            std::memcpy(to, &stored, S::Bytes(count));
        }
    }
};

}  // namespace simd
}  // namespace ascendstep
