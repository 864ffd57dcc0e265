// The memory limit: a loop that moves the bytes of some streams and does next to nothing with them.
// The compiler is given them as, say, -DSTREAMS="Read<2>,Update<4>,Write<2>", where the number is an element's bytes.
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace {

template <int kBytes, bool kReads, bool kWrites>
struct Traffic {
    using Element = std::conditional_t<kBytes == 2, uint16_t, uint32_t>;

    static uint32_t Load(const void* data, int64_t i) { return kReads ? static_cast<const Element*>(data)[i] : 0; }
    static void Store(void* data, int64_t i, uint32_t value) {
        if (kWrites) static_cast<Element*>(data)[i] = static_cast<Element>(value);
    }
};

template <int kBytes>
using Read = Traffic<kBytes, true, false>;
template <int kBytes>
using Write = Traffic<kBytes, false, true>;
template <int kBytes>
using Update = Traffic<kBytes, true, true>;

template <class... Streams>
struct Loop {
    template <class... Pointers>
    static uint32_t Over(int64_t count, Pointers... data) {
        uint32_t all = 0;
#pragma omp parallel for simd schedule(static) reduction(| : all)
        for (int64_t i = 0; i < count; ++i) {
            const uint32_t sum = (1 + ... + Streams::Load(data, i));
            (Streams::Store(data, i, sum), ...);
            all |= sum;
        }
        return all;
    }

    template <size_t... kIndex>
    static uint32_t Run(int64_t count, void* const* data, std::index_sequence<kIndex...>) {
        return Over(count, data[kIndex]...);
    }
    static uint32_t Run(int64_t count, void* const* data) {
        return Run(count, data, std::index_sequence_for<Streams...>{});
    }
};

}  // namespace

// The result keeps the compiler from dropping a loop that only reads.
extern "C" uint32_t BareLoop(int64_t count, void* const* data) { return Loop<STREAMS>::Run(count, data); }
