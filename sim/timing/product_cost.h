// What one IterateAll asks of a matrix core's pipes, and how long that takes if its operands are in L2.
#pragma once

#include "timing/parameters.h"

namespace ascendstep::aicore {
struct Product;
}

namespace ascendstep::aicore::timing {

// Copies from global memory to L1.
struct Loads {
    double count = 0;
    double rows = 0;
    double bytes = 0;
};

// It does not depend on the fitted parameters. Times are in cycles.
struct ProductWork {
    explicit ProductWork(const Product& product);

    double Cycles(const Fitted& fitted) const;

    Loads loads;
    // Those that the first base block waits for.
    Loads firstLoads;
    double baseBlocks;
    double resultBlocks;
    double bytesWritten;
    double arithmetic;
    double movesToL0;
    double scalar;
    // Whether each of these has two buffers, so that it is filled or emptied while it is in use.
    bool overlapsL1 = true;
    bool overlapsL0;
    bool overlapsResults;
};

}  // namespace ascendstep::aicore::timing
