// The combinations of dtypes and formats that an OpDef supports.
#pragma once

#include "ascendstep/node.h"
#include "register/op_def.h"

namespace ascendstep {

// Applies the config of Atlas A2, or else A3, and writes out lists and Follow, so that every parameter has one dtype
// and one format for each combination. Fails if their counts differ.
void ExpandCombinations(ops::OpDef::Spec& def);

// The first combination that fits the node, whose tensors get its formats. Fails, naming the first that fits none.
size_t ChooseCombination(const ops::OpDef::Spec& def, Node& node);

// The config that ExpandCombinations applies, or null.
const ops::OpAICoreConfig::Spec* AtlasConfig(const ops::OpDef::Spec& def);

// As NumPy names it.
std::string DataTypeName(ge::DataType dataType);

}  // namespace ascendstep
