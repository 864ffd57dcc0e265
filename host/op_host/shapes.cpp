// The helpers that inference functions share.
#include "op_common/op_host/infershape_util.h"
#include "op_common/op_host/util/const_util.h"

namespace Ops::Base {

bool ReadIntegers(const gert::Tensor* tensor, std::vector<int64_t>& values) {
    if (!tensor || !tensor->GetAddr()) return false;
    const auto read = [&](auto* first) {
        values.assign(first, first + tensor->GetShapeSize());
        return true;
    };
    const ge::DataType dataType = tensor->GetDataType();
    if (dataType == ge::DT_INT32) return read(tensor->GetData<int32_t>());
    if (dataType == ge::DT_UINT32) return read(tensor->GetData<uint32_t>());
    return (dataType == ge::DT_INT64 || dataType == ge::DT_UINT64) && read(tensor->GetData<int64_t>());
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result) {
    gert::Shape common;
    for (const gert::Shape* shape : shapes) {
        if (!shape) return false;
        while (common.GetDimNum() < shape->GetDimNum()) common.AppendDim(1);
    }
    for (const gert::Shape* shape : shapes) {
        for (size_t i = 0; i < shape->GetDimNum(); ++i) {
            int64_t& side = common[common.GetDimNum() - shape->GetDimNum() + i];
            if (side == 1) side = (*shape)[i];
            if ((*shape)[i] != 1 && (*shape)[i] != side) return false;
        }
    }
    *result = common;
    return true;
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
    return BroadcastShape({a, b}, result);
}

ge::graphStatus ReduceShape(const gert::Shape& shape, const std::vector<int64_t>& axes, bool keepDims,
                            gert::Shape& result) {
    const auto rank = static_cast<int64_t>(shape.GetDimNum());
    bool reduced[gert::Shape::kMaxDimNum] = {};
    for (const int64_t axis : axes) {
        if (!CheckAxisBounds(rank, axis)) return ge::GRAPH_FAILED;
        reduced[axis < 0 ? axis + rank : axis] = true;
    }
    gert::Shape kept;
    for (int64_t i = 0; i < rank; ++i) {
        if (!reduced[i] || keepDims) kept.AppendDim(reduced[i] ? 1 : shape[i]);
    }
    result = kept;
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
    std::vector<const gert::Shape*> shapes;
    for (size_t i = 0; i < inputs; ++i) shapes.push_back(context->GetInputShape(i));
    gert::Shape* output = context->GetOutputShape(0);
    return output && BroadcastShape(shapes, output) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context) {
    std::vector<int64_t> axes;
    const bool* keepDims = context->GetAttrs()->GetBool(0);
    gert::Shape* output = context->GetOutputShape(0);
    if (!keepDims || !output || !ReadIntegers(context->GetInputTensor(1), axes)) return ge::GRAPH_FAILED;
    return ReduceShape(*context->GetInputShape(0), axes, *keepDims, *output);
}

}  // namespace Ops::Base
