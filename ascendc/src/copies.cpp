// DataCopy and DataCopyPad.
#include <vector>

#include "ascendstep/ascendc/copy.h"
#include "instruction.h"
#include "product.h"

namespace ascendstep::aicore {
namespace {

constexpr int64_t kMaxRows = 4095;
constexpr int64_t kMaxRowBytes = 2097151;

// False if there is nothing to copy.
bool CheckRows(const Site& site, const Rows& rows) {
    RequireRange(site, "blockCount", rows.count, 0, kMaxRows, "split the copy");
    RequireRange(site, "a length in bytes of", rows.bytes, 0, kMaxRowBytes, "split the copy");
    return rows.count > 0 && rows.bytes > 0;
}

// Where the rows lie in one operand.
struct Side {
    Range Row(uint64_t row) const { return {start + row * pitch, start + row * pitch + bytes}; }

    uint64_t start;
    uint64_t bytes;
    uint64_t pitch;
};

template <typename Place>
Side TouchRows(Instruction& copy, Mode mode, const Place& place, uint64_t count, uint64_t bytes, uint64_t gap) {
    constexpr bool isLocal = std::is_same_v<Place, Local>;
    const char* name = mode == Mode::kRead ? "src" : "dst";
    const uint64_t pitch = (isLocal ? WholeBlocks(bytes) : bytes) + gap;
    isLocal ? copy.RequireAligned(name, place.address) : copy.AllowOverrun();
    for (uint64_t row = 0; row < count; ++row) copy.Touch(mode, name, place, row * pitch, bytes);
    return {place.address, bytes, pitch};
}

// What a copy puts before and after each row.
class Filler {
public:
    // With no padding asked for on either side, the chip does not use the value to fill up the last block.
    Filler(const Padding& padding, std::optional<uint64_t> padRegister)
        : hasValue_((padding.hasValue || padRegister) && padding.left + padding.right > 0) {
        uint64_t word = padding.hasValue ? padding.value : padRegister.value_or(0);
        for (uint32_t bits = padding.elementBytes * kByteBits; bits < 64; bits *= 2) {
            word = (word & ((uint64_t{1} << bits) - 1)) | word << bits;
        }
        std::fill(std::begin(words_), std::end(words_), word);
    }

    void Pad(Core& core, const Range& bytes) const {
        if (bytes.Size() == 0) return;
        core.undefined.Assign(BitsOfBytes(bytes), !hasValue_);
        const auto* const values = reinterpret_cast<const uint8_t*>(words_) + bytes.begin % sizeof(uint64_t);
        if (hasValue_) std::memcpy(core.At(bytes.begin), values, bytes.Size());
    }

private:
    bool hasValue_;
    uint64_t words_[3 * kBlockBytes / sizeof(uint64_t)];
};

void Combine(Core& core, const Site& site, const Range& global, const uint8_t* local) {
    core.ForEachUnwritten(global, [&](const Range&) {
        Report(Severity::kWrong, {rule::kUninitialised,
                                  site,
                                  {"combines atomically with workspace that this launch has not written"},
                                  {"clear it first, then call SyncAll"}});
    });
    const Type type = core.atomic->type;
    const size_t count = global.Size() / SizeOf(type);
    uint8_t* const target = HostPointer(global.begin);
    if (global.begin % SizeOf(type) == 0) return CombineAtomically(core.atomic->op, type, target, local, count);
    // A global address need not be aligned for its type.
    std::vector<uint8_t> values(target, HostPointer(global.end));
    CombineAtomically(core.atomic->op, type, values.data(), local, count);
    std::memcpy(target, values.data(), values.size());
}

}  // namespace

void CopyRows(const Site& site, const Local& dst, const Global& src, const Rows& rows, const Padding& padding) {
    const uint64_t left = padding.left * padding.elementBytes;
    const uint64_t right = padding.right * padding.elementBytes;
    RequireRange(site, "a padding in bytes of", std::max(left, right), 0, kBlockBytes, "fill the rest with Duplicate");
    if (!CheckRows(site, rows)) return;
    Core& core = Core::Current();
    Instruction copy(core, site, PIPE_MTE2);
    const Side from = TouchRows(copy, Mode::kRead, src, rows.count, rows.bytes, rows.srcGap);
    const Side to = TouchRows(copy, Mode::kWrite, dst, rows.count, WholeBlocks(left + rows.bytes + right), rows.dstGap);
    copy.Issue();

    const Filler filler(padding, core.padValue);
    for (uint64_t row = 0; row < rows.count; ++row) {
        const Range global = copy.Reachable(from.Row(row));
        const Range padded = to.Row(row);
        const Range data{padded.begin + left, padded.begin + left + rows.bytes};
        std::memcpy(core.At(data.begin), HostPointer(global.begin), global.Size());
        core.undefined.Assign(BitsOfBytes(data), false);
        core.undefined.Assign(BitsOfBytes({data.begin + global.Size(), data.end}), true);
        core.ForEachUnwritten(global, [&](const Range& part) {
            const uint64_t begin = data.begin + (part.begin - global.begin);
            core.undefined.Assign(BitsOfBytes({begin, begin + part.Size()}), true);
        });
        filler.Pad(core, {padded.begin, data.begin});
        filler.Pad(core, {data.end, padded.end});
    }
}

void CopyRows(const Site& site, const Global& dst, const Local& src, const Rows& rows) {
    if (!CheckRows(site, rows)) return;
    Core& core = Core::Current();
    Instruction copy(core, site, PIPE_MTE3);
    const Mode mode = core.atomic ? Mode::kAtomic : Mode::kWrite;
    const Side from = TouchRows(copy, Mode::kRead, src, rows.count, rows.bytes, rows.srcGap);
    const Side to = TouchRows(copy, mode, dst, rows.count, rows.bytes, rows.dstGap);
    for (uint64_t row = 0; kChecked && row < rows.count; ++row) {
        const Range local = from.Row(row);
        if (!core.undefined.Any(BitsOfBytes(local))) copy.WillStore(to.Row(row), core.At(local.begin));
    }
    copy.Check();

    for (uint64_t row = 0; row < rows.count; ++row) {
        const Range global = copy.Reachable(to.Row(row));
        const uint8_t* local = core.At(from.Row(row).begin);
        if (core.atomic) {
            Combine(core, site, global, local);
        } else {
            std::memcpy(HostPointer(global.begin), local, global.Size());
        }
    }
    copy.Record();
    for (uint64_t row = 0; kChecked && row < rows.count; ++row) {
        const Range global = copy.Reachable(to.Row(row));
        core.NoteStore(site, src, {from.Row(row).begin, from.Row(row).begin + global.Size()}, global.begin);
    }
}

// Within the Unified Buffer, it is the vector pipe that copies.
void CopyRows(const Site& site, const Local& dst, const Local& src, const Rows& rows) {
    if (!CheckRows(site, rows)) return;
    Core& core = Core::Current();
    Instruction copy(core, site, PIPE_V);
    const Side from = TouchRows(copy, Mode::kRead, src, rows.count, rows.bytes, rows.srcGap);
    const Side to = TouchRows(copy, Mode::kWrite, dst, rows.count, rows.bytes, rows.dstGap);
    copy.Issue();

    RangeSet written;
    for (uint64_t row = 0; row < rows.count; ++row) {
        const Range source = from.Row(row);
        const Range target = to.Row(row);
        if (source.begin == target.begin) continue;
        written.Assign(target, true);
        if (written.Any(source)) FailOverlap(site, "src");
        core.Move(target.begin, source);
    }
}

}  // namespace ascendstep::aicore
