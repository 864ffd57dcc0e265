// One variant of Add, as a program to profile: `ascendstep profile --run ./add L2-bypass [ROWS]`.
#include <cstdlib>
#include <string_view>

#include "add_variants.h"

int main(int argc, char** argv) {
    const uint64_t rows = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : kColumns;
    for (const Variant& variant : kVariants) {
        if (argc < 2 || rows == 0 || std::string_view(argv[1]) != variant.name) continue;
        ICPU_RUN_KF(add, variant.cores, AllocateMatrix(rows), AllocateMatrix(rows), AllocateMatrix(rows), rows,
                    variant);
        return 0;
    }
    std::fputs("usage: add VARIANT [ROWS], with ROWS above 0 and VARIANT one of:", stderr);
    for (const Variant& variant : kVariants) std::fprintf(stderr, " %s", variant.name);
    std::fputs("\n", stderr);
    return 2;
}
