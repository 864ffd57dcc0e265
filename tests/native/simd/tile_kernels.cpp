// A kernel for each row and type of the instruction table and of the table of casts, and for the other calls.
#include "tile_kernels.h"

#include "elementwise/tile.h"
#include "split.h"

namespace ascendstep {
namespace {

using namespace AscendC;
using Raw = LocalTensor<uint8_t>;

template <size_t BYTES>
using Word =
    std::conditional_t<BYTES == 1, uint8_t,
                       std::conditional_t<BYTES == 2, uint16_t, std::conditional_t<BYTES == 4, uint32_t, int64_t>>>;

// Calls are passed as pointers, so that few pipelines need compiling.
template <size_t FROM, size_t TO, bool IN_GROUPS>
void RunCall(void (*call)(Tile&, Raw, Raw, Raw), uint8_t* a, uint8_t* b, uint8_t* result, int64_t count) {
    const auto arithmetic = [call](Tile& tile, const auto&... tensors) {
        call(tile, tensors.template ReinterpretCast<uint8_t>()...);
    };
    TPipe pipe;
    TilePipeline pipeline(pipe, kSplit);
    const auto first = Read<Word<FROM>>(a), second = Read<Word<FROM>>(b);
    if constexpr (IN_GROUPS) {
        pipeline.RunInGroups(arithmetic, {0, count}, first, second, Update<PerGroup<Word<TO>>>(result, result));
    } else {
        pipeline.Run(arithmetic, {0, count}, first, second, Update<Word<TO>>(result, result));
    }
}

template <typename Call, typename From, typename To = From, bool IN_GROUPS = false>
TileKernel KernelOf(const char* name) {
    return {name, static_cast<int>(aicore::kTypeOf<From>), static_cast<int>(aicore::kTypeOf<To>),
            [](uint8_t* a, uint8_t* b, uint8_t* result, int64_t count) {
                const auto call = [](Tile& tile, Raw x, Raw y, Raw z) {
                    Call::Run(tile, z.ReinterpretCast<To>(), x.ReinterpretCast<From>(), y.ReinterpretCast<From>());
                };
                RunCall<sizeof(From), sizeof(To), IN_GROUPS>(call, a, b, result, count);
            }};
}

#define CALL(name, ...)                                                                  \
    struct name {                                                                        \
        template <typename T, typename U>                                                \
        static void Run(Tile& tile, LocalTensor<T> z, [[maybe_unused]] LocalTensor<U> x, \
                        [[maybe_unused]] LocalTensor<U> y) {                             \
            [[maybe_unused]] const uint32_t n = tile.count;                              \
            __VA_ARGS__;                                                                 \
        }                                                                                \
    };

#define UNARY_ARGUMENTS z, x, n
#define BINARY_ARGUMENTS z, x, y, n
#define BITWISE_ARGUMENTS BINARY_ARGUMENTS
#define WIDE_BINARY_ARGUMENTS BINARY_ARGUMENTS
#define SCALAR_ARGUMENTS z, x, U(3), n
#define WIDE_SCALAR_ARGUMENTS SCALAR_ARGUMENTS
#define ROUTINE_ARGUMENTS UNARY_ARGUMENTS
#define BINARY_ROUTINE_ARGUMENTS BINARY_ARGUMENTS
#define DEFINE_ROW(name, form, ...) CALL(name##Call, name(form##_ARGUMENTS))
ASCENDSTEP_INSTRUCTIONS(DEFINE_ROW)

CALL(ShiftAllLeft, ShiftLeft(z, x, U(8 * sizeof(U)), n))
CALL(ShiftAllRight, ShiftRight(z, x, U(8 * sizeof(U)), n))
CALL(Fill, Duplicate(z, T(-0.0f), n))
CALL(Indices, PipeBarrier<PIPE_ALL>(), CreateVecIndex(z, T(tile.start), n))
CALL(GroupSum, WholeReduceSum(z, x, kGroupLength, tile.Groups(), 1, 1, 8))
CALL(GroupMin, WholeReduceMin(z, x, kGroupLength, tile.Groups(), 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE))
// This one has no fast path.
CALL(GroupArgMax, WholeReduceMax(z.template ReinterpretCast<U>(), x, kGroupLength, tile.Groups(), 1, 1, 8,
                                 ReduceOrder::ORDER_ONLY_INDEX))

template <CMPMODE MODE>
CALL(Choose, const Raw bits = tile.Scratch<uint8_t>(); Compare(bits, x, y, MODE, RoundUp(n, kGroupLength));
     VectorBarrier(); Select(z, bits, x, z, SELMODE::VSEL_TENSOR_TENSOR_MODE, n))

template <RoundMode MODE>
CALL(Convert, SetDeqScale(half(0.5f)), Cast(z, x, MODE, n))

template <typename Call, typename... Ts>
void AddTypes(std::vector<TileKernel>& kernels, const char* name) {
    (kernels.push_back(KernelOf<Call, Ts>(name)), ...);
}

template <typename From, typename To, int MODES, int MODE = 0>
void AddCasts(std::vector<TileKernel>& kernels) {
    if constexpr (MODES >> MODE & 1) kernels.push_back(KernelOf<Convert<RoundMode{MODE}>, From, To>("Cast"));
    if constexpr (MODES >> MODE > 1) AddCasts<From, To, MODES, MODE + 1>(kernels);
}

std::vector<TileKernel> AllKernels() {
    using aicore::kModeNone, aicore::kModeOdd, aicore::kModesRounding;
    std::vector<TileKernel> kernels{
        KernelOf<AxpyCall, half, float>("Axpy"),
        KernelOf<GroupSum, float, float, true>("WholeReduceSum"),
        KernelOf<GroupMin, float, float, true>("WholeReduceMin"),
        KernelOf<GroupArgMax, float, uint32_t, true>("WholeReduceMax"),
    };
#define ADD_ROW(name, form, formula, ...) AddTypes<name##Call, __VA_ARGS__>(kernels, #name);
    ASCENDSTEP_INSTRUCTIONS(ADD_ROW)
#define ADD_CASTS(From, To, modes) AddCasts<From, To, modes>(kernels);
    ASCENDSTEP_CASTS(ADD_CASTS)
    AddTypes<ShiftAllLeft, int16_t, int32_t, uint32_t>(kernels, "ShiftLeft by the width");
    AddTypes<ShiftAllRight, int16_t, int32_t, uint32_t>(kernels, "ShiftRight by the width");
    AddTypes<Fill, half, float>(kernels, "Duplicate");
    AddTypes<Indices, float, int32_t>(kernels, "CreateVecIndex");
    AddTypes<Choose<CMPMODE::LT>, float>(kernels, "Compare LT");
    AddTypes<Choose<CMPMODE::GE>, float>(kernels, "Compare GE");
    AddTypes<Choose<CMPMODE::NE>, float>(kernels, "Compare NE");
    return kernels;
}

}  // namespace
}  // namespace ascendstep

std::vector<TileKernel> ON_DEVICE::TileKernels() { return ascendstep::AllKernels(); }
