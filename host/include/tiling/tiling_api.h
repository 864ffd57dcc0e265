// The host's tiling for Matmul. Names, values and signatures are CANN 8.1's.
//
// It gives a legal tiling within the same limits, but not the one that CANN's search would choose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernel_tiling/kernel_tiling.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/routine_tiling.h"

namespace optiling {

// The same data behind accessors, which is how most host code holds it.
class TCubeTiling {
public:
#define ASCENDSTEP_ACCESSORS(name)                \
    int32_t get_##name() { return fields_.name; } \
    void set_##name(int32_t value) { fields_.name = value; }
    ASCENDSTEP_CUBE_TILING_FIELDS(ASCENDSTEP_ACCESSORS)
#undef ASCENDSTEP_ACCESSORS

    size_t GetDataSize() const { return sizeof(fields_); }

    // It writes nothing to a buffer that is too small.
    void SaveToBuffer(void* data, size_t capacity) {
        if (capacity >= sizeof(fields_)) std::memcpy(data, &fields_, sizeof(fields_));
    }

    friend ::TCubeTiling& FieldsOf(TCubeTiling& tiling) { return tiling.fields_; }

private:
    ::TCubeTiling fields_;
};

}  // namespace optiling

// To a kernel these are macros, and a program may hold its kernel and its tiling in one file.
#pragma push_macro("DT_FLOAT")
#undef DT_FLOAT
#pragma push_macro("DT_FLOAT16")
#undef DT_FLOAT16
#pragma push_macro("DT_BF16")
#undef DT_BF16

namespace matmul_tiling {

// Those that the simulator has.
enum class DataType : int32_t { DT_FLOAT = 0, DT_FLOAT16 = 1, DT_BF16 = 27, DT_BFLOAT16 = 33 };
enum class TPosition : int32_t { GM };
enum class CubeFormat : int32_t { ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };

// A setter returns 0, or -1 for an argument that it refuses. An argument of -1 leaves the choice to the tiling.
class __attribute__((visibility("default"))) MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    virtual ~MatmulApiTilingBase() = default;

    int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false);
    int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false);
    int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType);
    int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType);
    int32_t EnableBias(bool isBiasIn = false);
    int32_t SetBias(bool isBiasIn = false) { return EnableBias(isBiasIn); }

    // Either shape stands in for the other, if only one is set.
    int32_t SetShape(int32_t m, int32_t n, int32_t k);
    int32_t SetOrgShape(int32_t orgMIn, int32_t orgNIn, int32_t orgKIn);
    int32_t SetOrgShape(int32_t orgMIn, int32_t orgNIn, int32_t orgKaIn, int32_t orgKbIn);
    int32_t SetFixSplit(int32_t baseMIn = -1, int32_t baseNIn = -1, int32_t baseKIn = -1);
    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1);
    int32_t SetTraverse(MatrixTraverse traverse);
    // 0 for CFG_NORM and 1 for CFG_MDL. The tilings made here suit both.
    void SetMatmulConfigParams(int32_t /*mmConfigTypeIn*/ = 1) {}

    int32_t GetBaseM() const { return result_.baseM; }
    int32_t GetBaseN() const { return result_.baseN; }
    int32_t GetBaseK() const { return result_.baseK; }

    // Returns -1 if there is no tiling.
    int64_t GetTiling(TCubeTiling& tiling);
    int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(FieldsOf(tiling)); }

protected:
    struct Sides {
        int32_t m, n, k;
    };

    // Sets usedCoreNum, singleCoreM, singleCoreN and singleCoreK.
    virtual bool SplitOverCores() = 0;

    Sides shape_{-1, -1, -1};
    TCubeTiling result_;

private:
    bool HasLegalTypes() const;
    bool FitBuffers();

    DataType a_ = DataType::DT_FLOAT, b_ = DataType::DT_FLOAT, c_ = DataType::DT_FLOAT, bias_ = DataType::DT_FLOAT;
    Sides base_{-1, -1, -1};
    int32_t l1Bytes_ = -1;
    int32_t l0CBytes_ = -1;
};

// For a product that one core computes.
class __attribute__((visibility("default"))) MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

private:
    bool SplitOverCores() override;
};

// For a product whose rows and columns are split over vector cores.
class __attribute__((visibility("default"))) MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t dim);
    int32_t SetSingleShape(int32_t singleMIn = -1, int32_t singleNIn = -1, int32_t singleKIn = -1);

    // These two report what GetTiling chose.
    int32_t GetSingleShape(int32_t& shapeM, int32_t& shapeN, int32_t& shapeK);
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim);

private:
    bool SplitOverCores() override;

    int32_t cores_ = 1;
    Sides single_{-1, -1, -1};
};

}  // namespace matmul_tiling

#pragma pop_macro("DT_FLOAT")
#pragma pop_macro("DT_FLOAT16")
#pragma pop_macro("DT_BF16")
