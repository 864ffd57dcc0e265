// aclnnInplaceCopy, aclnnCast and aclnnComplex, without which torch_npu cannot move a tensor.
// They are plain host code in the place of CANN's own kernels; the generic executor takes care of strides.
#include <cmath>
#include <complex>
#include <cstring>
#include <map>
#include <optional>

#include "acl/failure.h"
#include "aclnn/opdev/common_types.h"
#include "aclnn/opdev/op_errno.h"
#include "ascendstep/executor.h"
#include "register/op_def_registry.h"

using namespace ascendstep;

namespace {

// Holds any element exactly.
struct Value {
    std::complex<double> number;
    std::optional<int64_t> integer;

    int64_t Truncated() const {
        return integer ? *integer : std::fabs(number.real()) < 0x1p63 ? static_cast<int64_t>(number.real()) : INT64_MIN;
    }
    float Single() const { return integer ? static_cast<float>(*integer) : static_cast<float>(number.real()); }
};

struct Half {
    aclFloat16 bits;
};

struct Bfloat16 {
    uint16_t bits;
};

template <typename To, typename From>
To BitCast(From from) {
    To to;
    std::memcpy(&to, &from, sizeof(to));
    return to;
}

template <typename T>
Value Load(const uint8_t* address) {
    T element;
    std::memcpy(&element, address, sizeof(T));
    if constexpr (std::is_integral_v<T>) {
        return {static_cast<double>(element), element};
    } else if constexpr (std::is_same_v<T, Half>) {
        return {aclFloat16ToFloat(element.bits), {}};
    } else if constexpr (std::is_same_v<T, Bfloat16>) {
        return {BitCast<float>(uint32_t{element.bits} << 16), {}};
    } else {
        return {element, {}};
    }
}

template <typename T>
T Convert(const Value& value) {
    if constexpr (std::is_same_v<T, bool>) {
        return value.number != 0.0;
    } else if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(value.Truncated());
    } else if constexpr (std::is_same_v<T, Half>) {
        return {aclFloatToFloat16(value.Single())};
    } else if constexpr (std::is_same_v<T, Bfloat16>) {
        const auto bits = BitCast<uint32_t>(value.Single());
        const uint32_t nearestEven = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
        return {static_cast<uint16_t>(std::isnan(value.Single()) ? 0x7FC0 : nearestEven)};
    } else if constexpr (std::is_same_v<T, float>) {
        return value.Single();
    } else if constexpr (std::is_same_v<T, double>) {
        return value.number.real();
    } else {
        return T(value.number);
    }
}

struct Codec {
    size_t bytes;
    Value (*load)(const uint8_t*);
    void (*store)(uint8_t*, const Value&);
};

template <typename T>
constexpr Codec kCodec = {sizeof(T), Load<T>, [](uint8_t* address, const Value& value) {
                              const T element = Convert<T>(value);
                              std::memcpy(address, &element, sizeof(T));
                          }};

const std::map<ge::DataType, Codec> kCodecs = {
    {ge::DT_FLOAT, kCodec<float>},
    {ge::DT_FLOAT16, kCodec<Half>},
    {ge::DT_BF16, kCodec<Bfloat16>},
    {ge::DT_DOUBLE, kCodec<double>},
    {ge::DT_BOOL, kCodec<bool>},
    {ge::DT_INT8, kCodec<int8_t>},
    {ge::DT_UINT8, kCodec<uint8_t>},
    {ge::DT_INT16, kCodec<int16_t>},
    {ge::DT_UINT16, kCodec<uint16_t>},
    {ge::DT_INT32, kCodec<int32_t>},
    {ge::DT_UINT32, kCodec<uint32_t>},
    {ge::DT_INT64, kCodec<int64_t>},
    {ge::DT_COMPLEX64, kCodec<std::complex<float>>},
    {ge::DT_COMPLEX128, kCodec<std::complex<double>>},
};

struct HostCopy : ops::OpDef {
    struct Job {
        Codec to;
        Codec from;
        int64_t count;
    };

    explicit HostCopy(const char* name) : OpDef(name) {
        std::vector<ge::DataType> targets, sources;
        for (const auto& target : kCodecs) {
            for (const auto& source : kCodecs) {
                targets.push_back(target.first);
                sources.push_back(source.first);
            }
        }
        Input("self").DataType(targets).AutoContiguous();
        Input("src").DataType(sources).AutoContiguous();
        Output("self").DataType(targets);
        AICore().SetTiling(Tile).AddConfig("ascend910b").AddConfig("ascend910_93");
    }

    static ge::graphStatus Tile(gert::TilingContext* context) {
        *context->GetTilingData<Job>() = {kCodecs.at(context->GetInputDesc(0)->GetDataType()),
                                          kCodecs.at(context->GetInputDesc(1)->GetDataType()),
                                          context->GetInputShape(0)->GetStorageShape().GetShapeSize()};
        return context->SetBlockDim(1);
    }

    static void Kernel(uint8_t*, uint8_t* src, uint8_t* self, uint8_t*, uint8_t* tiling) {
        const auto& [to, from, count] = *reinterpret_cast<Job*>(tiling);
        if (to.load == from.load) {
            std::memmove(self, src, count * to.bytes);
            return;
        }
        for (int64_t i = 0; i < count; ++i) to.store(self + i * to.bytes, from.load(src + i * from.bytes));
    }
};

OP_ADD(HostCopy);
[[maybe_unused]] const bool kKernelAdded =
    RegisterKernel("HostCopy", [](uint8_t* const* arguments) { CallKernel(HostCopy::Kernel, arguments); });

// torch_npu copies a conjugate by putting it together from its two parts.
struct HostComplex : ops::OpDef {
    explicit HostComplex(const char* name) : OpDef(name) {
        Input("real").DataType({ge::DT_FLOAT, ge::DT_DOUBLE}).AutoContiguous();
        Input("imag").DataType({ge::DT_FLOAT, ge::DT_DOUBLE}).AutoContiguous();
        Input("out").DataType({ge::DT_COMPLEX64, ge::DT_COMPLEX128}).AutoContiguous();
        Output("out").DataType({ge::DT_COMPLEX64, ge::DT_COMPLEX128});
        AICore().SetTiling(HostCopy::Tile).AddConfig("ascend910b").AddConfig("ascend910_93");
    }

    static void Kernel(uint8_t* real, uint8_t* imag, uint8_t*, uint8_t* out, uint8_t*, uint8_t* tiling) {
        const auto& job = *reinterpret_cast<HostCopy::Job*>(tiling);
        const size_t bytes = job.from.bytes;
        for (int64_t i = 0; i < job.count; ++i) {
            std::memmove(out + 2 * i * bytes, real + i * bytes, bytes);
            std::memmove(out + (2 * i + 1) * bytes, imag + i * bytes, bytes);
        }
    }
};

OP_ADD(HostComplex);
[[maybe_unused]] const bool kComplexAdded =
    RegisterKernel("HostComplex", [](uint8_t* const* arguments) { CallKernel(HostComplex::Kernel, arguments); });

// The strides that make `tensor` look as if it had `shape`.
op::Strides BroadcastStrides(const aclTensor& tensor, const op::Shape& shape) {
    const op::Shape& own = tensor.GetViewShape();
    op::Strides strides(shape.GetDimNum());
    for (size_t i = own.GetDimNum(), axis = strides.size(); i-- > 0;) {
        if (axis-- == 0 || (own[i] != 1 && own[i] != shape[axis])) {
            Fail(ACLNN_ERR_PARAM_INVALID, "the source's shape does not broadcast to the target's");
        }
        if (own[i] != 1) strides[axis] = tensor.GetViewStrides()[i];
    }
    return strides;
}

aclnnStatus PlanCopy(const char* function, const aclTensor* target, const aclTensor* source, uint64_t* workspaceSize,
                     aclOpExecutor** executor) {
    std::unique_ptr<aclTensor, decltype(&aclDestroyTensor)> broadcast(nullptr, aclDestroyTensor);
    const aclnnStatus status = Guard(function, [&] {
        const op::Shape& shape = Required(target, "the target", ACLNN_ERR_PARAM_NULLPTR).GetViewShape();
        const op::Strides strides = BroadcastStrides(Required(source, "the source", ACLNN_ERR_PARAM_NULLPTR), shape);
        broadcast.reset(aclCreateTensor(&shape[0], shape.GetDimNum(), static_cast<aclDataType>(source->GetDataType()),
                                        strides.data(), 0, static_cast<aclFormat>(source->GetStorageFormat()), nullptr,
                                        0, source->GetData()));
    });
    return status == OK ? PlanOperator("HostCopy", {target, broadcast.get()}, workspaceSize, executor) : status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

aclnnStatus aclnnInplaceCopyGetWorkspaceSize(aclTensor* selfRef, const aclTensor* src, uint64_t* workspaceSize,
                                             aclOpExecutor** executor) {
    return PlanCopy(__func__, selfRef, src, workspaceSize, executor);
}

aclnnStatus aclnnInplaceCopy(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {
    return LaunchOperator("HostCopy", workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* self, const aclDataType dtype, aclTensor* out,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
    if (self && out && (int{out->GetDataType()} != dtype || out->GetViewShape() != self->GetViewShape())) {
        SetRecentError("aclnnCast: out must have the shape of self, and the dtype that was asked for");
        return ACLNN_ERR_PARAM_INVALID;
    }
    return PlanCopy(__func__, out, self, workspaceSize, executor);
}

aclnnStatus aclnnCast(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {
    return LaunchOperator("HostCopy", workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnComplexGetWorkspaceSize(const aclTensor* real, const aclTensor* imag, aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
    if (real && imag && out &&
        (real->GetViewShape() != out->GetViewShape() || imag->GetViewShape() != out->GetViewShape())) {
        SetRecentError("aclnnComplex: the simulator needs real, imag and out to have one shape");
        return ACLNN_ERR_PARAM_INVALID;
    }
    return PlanOperator("HostComplex", {real, imag, out}, workspaceSize, executor);
}

aclnnStatus aclnnComplex(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {
    return LaunchOperator("HostComplex", workspace, workspaceSize, executor, stream);
}
}
#pragma GCC visibility pop
