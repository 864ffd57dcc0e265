// Shares elementwise work among the cores, and sizes its tiles to UB.
#pragma once

#include <cstdint>

#include "elementwise/work_split.h"
#include "register/op_def_registry.h"

namespace ascendstep {

// What one element of a tile takes in UB, and in time.
struct Footprint {
    uint32_t streamBits;      // all of its streams together
    uint32_t scratchVectors;  // calls of Tile::Scratch
    // What the kernel allocates beside the pipeline: 32-bit vectors as long as a tile, and other buffers in all.
    uint32_t ownVectors = 0;
    uint32_t ownBytes = 0;
    // With two, a tile is copied in while the one before is computed and copied out. A third shortens the copies, and
    // pays where those two stages together outlast the first.
    uint32_t buffers = 2;
    // How many cores could be started in the time that one granule takes. The default suits a kernel that mostly
    // copies.
    uint32_t effort = 2;
};

// Both set the context's block count and ask for no workspace.
ge::graphStatus SplitWork(gert::TilingContext& context, int64_t elements, Footprint footprint, WorkSplit& split);
// `list` is the index of a list among the OpDef's inputs.
ge::graphStatus SplitList(gert::TilingContext& context, size_t list, Footprint footprint, ListSplit& split);

// Follows either of them for a kernel that calls SyncAll, whose cores share this much workspace.
ge::graphStatus LetCoresMeet(gert::TilingContext& context, size_t sharedBytes);
// The part of that which any kernel with SyncAll needs.
ge::graphStatus StartCoresTogether(gert::TilingContext& context);

// Sets the tiling key for the dtype of the first input, and returns that dtype's width in bits.
uint32_t KeyByDtype(gert::TilingContext& context);

inline int64_t InputElements(const gert::TilingContext& context, size_t index) {
    return context.GetInputShape(index)->GetStorageShape().GetShapeSize();
}

}  // namespace ascendstep
