// What the tiling and inference contexts share.
// An `index` counts tensors, so lists and absent optionals shift it. An `irIndex` counts the OpDef's parameters.
#pragma once

#include "ascendstep/node.h"
#include "graph/ge_error_codes.h"

namespace gert {

class ComputeNodeInfo {
public:
    explicit ComputeNodeInfo(const ascendstep::Node& node) : node_(node) {}

    const ge::char_t* GetNodeType() const { return node_.type; }
    const ge::char_t* GetNodeName() const { return node_.type; }
    const RuntimeAttrs* GetAttrs() const { return &node_.attributes; }
    size_t GetInputsNum() const { return node_.inputs.tensors.size(); }
    size_t GetOutputsNum() const { return node_.outputs.tensors.size(); }
    size_t GetIrInputsNum() const { return node_.inputs.parameters.size(); }
    size_t GetIrOutputsNum() const { return node_.outputs.parameters.size(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t irIndex) const { return node_.inputs.Parameter(irIndex); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t irIndex) const { return node_.outputs.Parameter(irIndex); }
    const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const { return node_.inputs.At(index); }
    const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const { return node_.outputs.At(index); }

private:
    const ascendstep::Node& node_;
};

class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(const ascendstep::Node& node) : node_(node) {}

    const ge::char_t* GetNodeType() const { return node_.type; }
    const ge::char_t* GetNodeName() const { return node_.type; }
    const RuntimeAttrs* GetAttrs() const { return &node_.attributes; }
    size_t GetComputeNodeInputNum() const { return node_.inputs.tensors.size(); }
    size_t GetComputeNodeOutputNum() const { return node_.outputs.tensors.size(); }

    const AnchorInstanceInfo* GetIrInputInstanceInfo(const size_t irIndex) const {
        return node_.inputs.Parameter(irIndex);
    }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(const size_t irIndex) const {
        return node_.outputs.Parameter(irIndex);
    }

    const CompileTimeTensorDesc* GetInputDesc(const size_t index) const { return node_.inputs.At(index); }
    const CompileTimeTensorDesc* GetRequiredInputDesc(const size_t irIndex) const {
        return node_.inputs.At(irIndex, 0);
    }
    const CompileTimeTensorDesc* GetOptionalInputDesc(const size_t irIndex) const {
        return node_.inputs.At(irIndex, 0);
    }
    const CompileTimeTensorDesc* GetDynamicInputDesc(const size_t irIndex, const size_t relativeIndex) const {
        return node_.inputs.At(irIndex, relativeIndex);
    }
    const CompileTimeTensorDesc* GetOutputDesc(const size_t index) const { return node_.outputs.At(index); }

    const Tensor* GetInputTensor(const size_t index) const { return node_.inputs.At(index); }
    const Tensor* GetRequiredInputTensor(const size_t irIndex) const { return node_.inputs.At(irIndex, 0); }
    const Tensor* GetOptionalInputTensor(const size_t irIndex) const { return node_.inputs.At(irIndex, 0); }
    const Tensor* GetDynamicInputTensor(const size_t irIndex, const size_t relativeIndex) const {
        return node_.inputs.At(irIndex, relativeIndex);
    }

    const ComputeNodeInfo* GetComputeNodeInfo() const { return &info_; }

protected:
    const ascendstep::Node& node_;
    ComputeNodeInfo info_{node_};
};

}  // namespace gert
