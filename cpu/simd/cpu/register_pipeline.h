// The tile pipeline on a CPU. A tile is one SIMD register of each stream, or one group of 64 elements. Its vector calls
// inline, so the arithmetic makes one pass over memory.
#pragma once

#include <cstring>
#include <utility>

#include "elementwise/core_range.h"
#include "elementwise/streams.h"
#include "kernel_operator.h"

namespace ascendstep {
inline namespace simd {

// The memory of one tensor of a tile. The compiler does away with it, unless a call leaves the fast path.
struct TileStorage {
    template <typename T>
    AscendC::LocalTensor<T> Tensor(uint32_t count, uint32_t size) {
        const uint32_t lease = count < kGroupLength ? aicore::kShortTileLease : 0;
        return {{reinterpret_cast<uintptr_t>(bytes), 0, lease}, size, bytes};
    }

    // A tile's tensor may be the operand of a whole repeat, of any type.
    alignas(sizeof(lanes::F32)) uint8_t bytes[kGroupLength * sizeof(int64_t)];
};

class Tile {
public:
    static constexpr int kMaxScratch = 32;

    Tile(int64_t start, uint32_t count, TileStorage* scratch) : start(start), count(count), scratch_(scratch) {}

    template <typename T>
    AscendC::LocalTensor<T> Scratch(Banks = Banks::kOdd) {
        ASSERT(used_ < kMaxScratch);
        return scratch_[used_++].Tensor<T>(count, count * sizeof(float));
    }

    uint32_t Groups() const { return 1; }

    const int64_t start;
    // The last tile is padded with zeros.
    const uint32_t count;

private:
    TileStorage* scratch_;
    int used_ = 0;
};

// A copy of a stream's last elements, padded with zeros to a whole tile.
template <typename S, uint32_t LENGTH>
class PaddedTail {
public:
    PaddedTail(const S& stream, Range tail) : stream_(stream), tail_(tail) {
        if constexpr (S::kReads) std::memcpy(bytes_, stream.source + S::FirstByte(tail.begin), Size());
    }

    ~PaddedTail() {
        if constexpr (S::kWrites) std::memcpy(stream_.destination + S::FirstByte(tail_.begin), bytes_, Size());
    }

    // Returns a stream that has the copy where the original has its tail.
    S Stream() {
        auto* const origin =
            reinterpret_cast<uint8_t*>(reinterpret_cast<uintptr_t>(bytes_) - S::FirstByte(tail_.begin));
        return {origin, origin};
    }

private:
    size_t Size() const { return S::Bytes(tail_.end - tail_.begin); }

    const S& stream_;
    const Range tail_;
    uint8_t bytes_[S::Bytes(LENGTH)] = {};
};

class TilePipeline {
public:
    TilePipeline(AscendC::TPipe&, const WorkSplit&) {}

    template <typename Arithmetic, typename... Streams>
    void Run(const Arithmetic& arithmetic, Range range, const Streams&... streams) {
        // A tile must write whole bytes.
        constexpr bool splitsByte = ((Streams::kWrites && Streams::kBits * lanes::kCount < 8) || ...);
        RunWithLength<splitsByte ? 8 : lanes::kCount>(arithmetic, range, streams...);
    }

    template <typename Arithmetic, typename... Streams>
    void RunInGroups(const Arithmetic& arithmetic, Range range, const Streams&... streams) {
        RunWithLength<kGroupLength>(arithmetic, range, streams...);
    }

    template <uint32_t LENGTH, typename Arithmetic, size_t... I, typename... Streams>
    static void RunTile(const Arithmetic& arithmetic, int64_t start, std::index_sequence<I...>,
                        const Streams&... streams) {
        TileStorage tensors[sizeof...(Streams)];
        TileStorage scratch[Tile::kMaxScratch];
        Tile tile(start, LENGTH, scratch);
        (Load<LENGTH>(tensors[I].bytes, start, streams), ...);
        arithmetic(tile, tensors[I].template Tensor<typename Streams::Element>(LENGTH, Streams::Bytes(LENGTH))...);
        (Store<LENGTH>(tensors[I].bytes, start, streams), ...);
    }

private:
    template <typename S>
    struct Routed : S {
        bool bypassesCache;
    };

    template <uint32_t LENGTH, typename Arithmetic, typename... Streams>
    static void RunWithLength(const Arithmetic& arithmetic, Range range, const Streams&... streams) {
        if (range.begin >= range.end) return;
        const Range tail{range.end - (range.end - range.begin) % LENGTH, range.end};
        RunTiles<LENGTH>(arithmetic, {range.begin, tail.begin},
                         Routed<Streams>{streams, IsWorthBypassing(range, streams)}...);
        if (tail.begin == tail.end) return;
        RunTiles<LENGTH>(arithmetic, {tail.begin, tail.begin + LENGTH},
                         Routed<Streams>{PaddedTail<Streams, LENGTH>(streams, tail).Stream(), false}...);
    }

    // The arithmetic comes by value: the compiler could not otherwise tell that the stores leave it alone.
    template <uint32_t LENGTH, typename Arithmetic, typename... Streams>
    __attribute__((flatten, noinline)) static void RunTiles(const Arithmetic arithmetic, Range range,
                                                            Streams... streams) {
        for (int64_t start = range.begin; start < range.end; start += LENGTH) {
            if constexpr (((Streams::kBits < 32) || ...)) (Prefetch<LENGTH>(start, streams), ...);
            RunTile<LENGTH>(arithmetic, start, std::index_sequence_for<Streams...>(), streams...);
        }
        if ((streams.bypassesCache || ...)) lanes::FinishUncachedStores();
    }

    template <uint32_t LENGTH, typename S>
    static constexpr uint32_t kBytes = S::Bytes(LENGTH);

    // Whether a tile of the stream is a whole number of registers.
    template <typename S>
    static constexpr bool kFillsRegisters = S::kBits >= 8 && S::kSpan == 1;

    template <typename S>
    static constexpr bool kCanBypass = lanes::kHasUncachedStores && S::kWrites && kFillsRegisters<S> && S::kBits >= 16;

    // An ordinary store first reads the line that it overwrites. That is waste where the result is too large to stay in
    // the cache, unless the stream has just read that line anyway.
    template <typename S>
    static bool IsWorthBypassing(Range range, const S& stream) {
        constexpr int64_t kLeastBytes = 4 << 20;
        return kCanBypass<S> && stream.source != stream.destination &&
               S::Bytes(range.end - range.begin) >= kLeastBytes &&
               reinterpret_cast<uintptr_t>(stream.destination + S::FirstByte(range.begin)) % lanes::kUncachedPiece == 0;
    }

    // Between two cache lines of a 16-bit stream there is too much arithmetic for the processor to run far enough
    // ahead by itself. With float32 streams alone it does, and hints only slow it. Prefetching past a tensor's end is
    // harmless.
    template <uint32_t LENGTH, typename S>
    static void Prefetch(int64_t start, const S& stream) {
        constexpr uintptr_t kBytesAhead = 2560;
        constexpr uint32_t kLineBytes = 64;
        if constexpr (kFillsRegisters<S>) {
            if (!S::kReads && stream.bypassesCache) return;
            const auto first = reinterpret_cast<uintptr_t>(S::kReads ? stream.source : stream.destination);
#pragma GCC unroll 8
            for (uint32_t byte = 0; byte < kBytes<LENGTH, S>; byte += kLineBytes) {
                __builtin_prefetch(reinterpret_cast<const void*>(first + S::FirstByte(start) + kBytesAhead + byte));
            }
        }
    }

    // Tiles move in the pieces that the vector calls use, so that the compiler can match the two.
    template <uint32_t LENGTH, typename S>
    static void Load(uint8_t* tile, int64_t start, const S& stream) {
        using namespace aicore::simd;
        if constexpr (S::kReads) {
            const uint8_t* const from = stream.source + S::FirstByte(start);
            if constexpr (kFillsRegisters<S>) {
                using Piece = Stored<typename S::Element>;
#pragma GCC unroll 16
                for (uint32_t at = 0; at < kBytes<LENGTH, S>; at += sizeof(Piece)) {
                    StoreAt(tile + at, LoadAs<Piece>(from + at));
                }
            } else if constexpr (S::kBits * LENGTH < 8) {
                // Four lanes take only half of a mask's byte.
                *tile = *from >> start * S::kBits % 8;
            } else {
                std::memcpy(tile, from, S::Bytes(LENGTH));
            }
        }
    }

    template <uint32_t LENGTH, typename S>
    static void Store(const uint8_t* tile, int64_t start, const S& stream) {
        using namespace aicore::simd;
        if constexpr (S::kWrites) {
            uint8_t* const to = stream.destination + S::FirstByte(start);
            if constexpr (kFillsRegisters<S>) {
                using Piece = Stored<typename S::Element>;
#pragma GCC unroll 16
                for (uint32_t at = 0; at < kBytes<LENGTH, S>; at += sizeof(Piece)) {
                    const auto piece = LoadAs<Piece>(tile + at);
                    if constexpr (kCanBypass<S>) {
                        if (stream.bypassesCache) {
                            StoreUncached(to + at, piece);
                            continue;
                        }
                    }
                    StoreAt(to + at, piece);
                }
            } else {
                std::memcpy(to, tile, S::Bytes(LENGTH));
            }
        }
    }
};

}  // namespace simd
}  // namespace ascendstep
