// The elements that fall to this core.
#pragma once

#include "kernel_operator.h"
#include "work_split.h"

namespace ascendstep {

struct Range {
    int64_t begin;
    int64_t end;
};

template <typename T>
__aicore__ inline T Smaller(T a, T b) {
    return a < b ? a : b;
}

template <typename T>
__aicore__ inline T RoundUp(T value, T unit) {
    return (value + unit - 1) / unit * unit;
}

__aicore__ inline int64_t CoreStart(const WorkSplit& split, int64_t core) {
    const int64_t granules = core * split.granulesPerCore + Smaller(core, split.coresWithExtraGranule);
    return Smaller(granules * kGranule, split.elements);
}

__aicore__ inline Range CoreRange(const WorkSplit& split, int64_t core) {
    return {CoreStart(split, core), CoreStart(split, core + 1)};
}

// A list argument is 64-bit words. The first is the byte offset of the tensors' addresses.
__aicore__ inline GM_ADDR ListItem(GM_ADDR list, int64_t index) {
    __gm__ uint64_t* words = reinterpret_cast<__gm__ uint64_t*>(list);
    return reinterpret_cast<GM_ADDR>(words[words[0] / sizeof(uint64_t) + index]);
}

// Visits the tensors of a list that a core has a part of: `for (ListWalk walk(split, core); walk.Next();)`.
class ListWalk {
public:
    __aicore__ inline ListWalk(const ListSplit& split, int64_t core)
        : split_(split), mine_(CoreRange(split.work, core)) {}

    __aicore__ inline bool Next() {
        while (++index_ < split_.tensors && nextStart_ < mine_.end) {
            const int64_t start = nextStart_;
            const int64_t elements = split_.elements[index_];
            nextStart_ += RoundUp(elements, kGranule);
            part_ = {mine_.begin > start ? mine_.begin - start : 0, Smaller(mine_.end - start, elements)};
            if (part_.begin < part_.end) return true;
        }
        return false;
    }

    __aicore__ inline int64_t Index() const { return index_; }
    __aicore__ inline Range Part() const { return part_; }
    __aicore__ inline GM_ADDR TensorOf(GM_ADDR list) const { return ListItem(list, index_); }

private:
    const ListSplit& split_;
    Range mine_;
    Range part_ = {0, 0};
    int64_t index_ = -1;
    int64_t nextStart_ = 0;
};

}  // namespace ascendstep
