// Writes single numbers to global memory.
#pragma once

#include "kernel_operator.h"
#include "work_split.h"

namespace ascendstep {

#ifdef ASCENDSTEP_SIMD
inline namespace simd {

struct ScalarWriter {
    explicit ScalarWriter(AscendC::TPipe&) {}
    template <typename T>
    void Write(GM_ADDR address, T value) {
        *reinterpret_cast<T*>(address) = value;
    }
};

}  // namespace simd
#else

// Makes later work on the event's second pipe wait for earlier work on its first.
template <AscendC::HardEvent EVENT>
__aicore__ inline void AwaitPipe(AscendC::TPipe& pipe) {
    const auto id = static_cast<event_t>(pipe.FetchEventID(EVENT));
    AscendC::SetFlag<EVENT>(id);
    AscendC::WaitFlag<EVENT>(id);
}

// It goes by way of UB. GlobalTensor::SetValue would write back a whole cache line, over other cores' results.
class ScalarWriter {
public:
    __aicore__ inline explicit ScalarWriter(AscendC::TPipe& pipe) : pipe_(pipe) {
        pipe.InitBuffer(buffer_, kScalarWriterBytes);
    }

    template <typename T>
    __aicore__ inline void Write(GM_ADDR address, T value) {
        const AscendC::LocalTensor<T> local = buffer_.Get<T>();
        AscendC::GlobalTensor<T> global;
        global.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address), 1);
        local.SetValue(0, value);
        AwaitPipe<AscendC::HardEvent::S_MTE3>(pipe_);
        AscendC::DataCopyPad(global, local, AscendC::DataCopyExtParams{1, sizeof(T), 0, 0, 0});
        AwaitPipe<AscendC::HardEvent::MTE3_S>(pipe_);
    }

private:
    AscendC::TPipe& pipe_;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer_;
};

#endif

}  // namespace ascendstep
