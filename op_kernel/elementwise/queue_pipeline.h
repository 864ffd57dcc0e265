// The tile pipeline on the chip: copy in, compute, copy out, with two or three buffers so that the three overlap.
#pragma once

#include "core_range.h"
#include "kernel_operator.h"
#include "streams.h"

namespace ascendstep {

// What an operator's arithmetic knows of the tile that it works on.
class Tile {
public:
    __aicore__ inline Tile(int64_t start, uint32_t count, const AscendC::LocalTensor<uint8_t>& scratch,
                           uint32_t tileLength)
        : start(start), count(count), scratch_(scratch), vectorBytes_(tileLength * sizeof(float)) {}

    // Another vector of 32-bit elements, holding garbage. Tiling must have counted it.
    template <typename T>
    __aicore__ inline AscendC::LocalTensor<T> Scratch(Banks banks = Banks::kOdd) {
        const bool isInPlace = used_ / kHalfOfBanksBytes % 2 == static_cast<uint32_t>(banks);
        const uint32_t offset = used_ + (isInPlace ? 0 : kHalfOfBanksBytes);
        used_ = offset + vectorBytes_;
        return scratch_[offset].template ReinterpretCast<T>();
    }

    __aicore__ inline uint32_t Groups() const { return (count + kGroupLength - 1) / kGroupLength; }

    const int64_t start;
    const uint32_t count;

private:
    AscendC::LocalTensor<uint8_t> scratch_;
    uint32_t vectorBytes_;
    uint32_t used_ = 0;
};

// A position has only eight queue buffers, so all of a tile's streams share one, side by side. They are computed in
// place, which nearly doubles the size of each copy over separate queues for input and output.
class TilePipeline {
public:
    __aicore__ inline TilePipeline(AscendC::TPipe& pipe, const WorkSplit& split)
        : tileLength_(split.tileLength),
          hasScratch_(split.scratchBytes != 0),
          readsBypassL2_(split.readsBypassL2 != 0) {
        pipe.InitBuffer(queue_, static_cast<uint8_t>(split.tileBuffers), split.tileBytes);
        if (hasScratch_) pipe.InitBuffer(scratch_, split.scratchBytes);
    }

    // Calls `arithmetic(tile, one LocalTensor for each stream)` on every tile of the range.
    template <typename Arithmetic, typename... Streams>
    __aicore__ inline void Run(const Arithmetic& arithmetic, Range range, Streams... streams) {
        static_assert(((Streams::kSpan == 1) && ...), "a PerGroup stream needs RunInGroups");
        RunTiles<false>(arithmetic, range, streams...);
    }

    // The same for arithmetic that works on groups of kGroupLength elements. A tile is whole groups, and what the last
    // one has beyond the range reads as zeros.
    template <typename Arithmetic, typename... Streams>
    __aicore__ inline void RunInGroups(const Arithmetic& arithmetic, Range range, Streams... streams) {
        RunTiles<true>(arithmetic, range, streams...);
    }

private:
    static constexpr int64_t kBlockBytes = 32;

    template <bool IN_GROUPS, typename Arithmetic, typename... Streams>
    __aicore__ inline void RunTiles(const Arithmetic& arithmetic, Range range, Streams... streams) {
        uint32_t offset = 0;
        ((streams.offset = offset, offset += static_cast<uint32_t>(RoundUp(Streams::Bytes(tileLength_), kBlockBytes))),
         ...);
        for (int64_t start = range.begin; start < range.end; start += tileLength_) {
            const auto count = static_cast<uint32_t>(Smaller<int64_t>(range.end - start, tileLength_));
            RunTile<IN_GROUPS>(arithmetic, start, count, streams...);
        }
    }

    // The scalar unit only issues this work. So while one buffer is computed and copied out, the other is copied in.
    template <bool IN_GROUPS, typename Arithmetic, typename... Streams>
    __aicore__ inline void RunTile(const Arithmetic& arithmetic, int64_t start, uint32_t count,
                                   const Streams&... streams) {
        using AscendC::TPosition;
        const uint32_t padded = IN_GROUPS ? RoundUp(count, kGroupLength) : count;
        const Range range{start, start + count};
        Tile tile(start, padded, hasScratch_ ? scratch_.Get<uint8_t>() : AscendC::LocalTensor<uint8_t>(), tileLength_);

        // Waits until this buffer's last copy out has finished: MTE3 before MTE2.
        AscendC::LocalTensor<uint8_t> buffer = queue_.AllocTensor<uint8_t>();
        (CopyIn(buffer, range, padded != count, streams), ...);

        // MTE2 before V.
        queue_.EnQue<TPosition::GM, TPosition::VECIN>(buffer);
        buffer = queue_.DeQue<TPosition::GM, TPosition::VECIN, uint8_t>();
        if (padded != count) {
            (ClearPadding(buffer, count, padded, streams), ...);
            AscendC::PipeBarrier<PIPE_V>();
        }
        arithmetic(tile, buffer[streams.offset].template ReinterpretCast<typename Streams::Element>()...);
        AscendC::PipeBarrier<PIPE_V>();  // The next tile reuses the scratch vectors.

        // V before MTE3.
        queue_.EnQue<TPosition::VECOUT, TPosition::GM>(buffer);
        buffer = queue_.DeQue<TPosition::VECOUT, TPosition::GM, uint8_t>();
        (CopyOut(buffer, range, streams), ...);
        queue_.FreeTensor(buffer);
    }

    // DataCopyPad moves exact byte counts, where DataCopy would round a tail down to 32 B.
    template <typename S>
    __aicore__ static inline AscendC::DataCopyExtParams OneRow(Range range) {
        return {1, static_cast<uint32_t>(S::Bytes(range.end - range.begin)), 0, 0, 0};
    }

    template <typename S>
    __aicore__ static inline AscendC::GlobalTensor<uint8_t> At(GM_ADDR tensor, Range range) {
        AscendC::GlobalTensor<uint8_t> global;
        global.SetGlobalBuffer(tensor + S::FirstByte(range.begin), S::Bytes(range.end - range.begin));
        return global;
    }

    template <typename S>
    __aicore__ inline void CopyIn(const AscendC::LocalTensor<uint8_t>& buffer, Range range, bool isPadded,
                                  const S& stream) const {
        if constexpr (S::kReads) {
            AscendC::GlobalTensor<uint8_t> source = At<S>(stream.source, range);
            // A bypass reaches the memory through a second address. Bytes that are updated in place keep to one, and
            // lose nothing by it, as the write would bring them into L2 anyway.
            if (readsBypassL2_ && stream.source != stream.destination) {
                source.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
            }
            const int64_t bytes = S::Bytes(range.end - range.begin);
            const auto zeros = static_cast<uint8_t>(isPadded ? RoundUp(bytes, kBlockBytes) - bytes : 0);
            const AscendC::DataCopyPadExtParams<uint8_t> padding{isPadded, 0, zeros, 0};
            AscendC::DataCopyPad(buffer[stream.offset], source, OneRow<S>(range), padding);
        }
    }

    // The copy has filled up its last block with zeros. This clears the blocks after that one.
    template <typename S>
    __aicore__ static inline void ClearPadding(const AscendC::LocalTensor<uint8_t>& buffer, uint32_t count,
                                               uint32_t padded, const S& stream) {
        const int64_t first = RoundUp(S::Bytes(count), kBlockBytes);
        if (!S::kReads || first >= S::Bytes(padded)) return;
        const AscendC::LocalTensor<uint8_t> rest = buffer[stream.offset + static_cast<uint32_t>(first)];
        AscendC::Duplicate(rest.ReinterpretCast<int32_t>(), 0, static_cast<int32_t>((S::Bytes(padded) - first) / 4));
    }

    template <typename S>
    __aicore__ static inline void CopyOut(const AscendC::LocalTensor<uint8_t>& buffer, Range range, const S& stream) {
        if constexpr (S::kWrites) {
            AscendC::DataCopyPad(At<S>(stream.destination, range), buffer[stream.offset], OneRow<S>(range));
        }
    }

    AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> queue_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> scratch_;
    uint32_t tileLength_;
    bool hasScratch_;
    bool readsBypassL2_;
};

}  // namespace ascendstep
