// Device `cpu` gives the simulator's bits, on any number of threads.
#include <random>

#include "backends/backend.h"
#include "rig.h"
#include "twin_kernels.h"

TEST(TheUncheckedCoreComputesWhatTheSimulatorDoes) {
    static Numbers<> in(kTwinInputs);
    std::mt19937 random(1);
    for (float& value : in) value = std::normal_distribution<float>()(random);
    static const TCubeTiling tiling = TilingOf(TilerFor(kTwinSide, kTwinSide, kTwinSide));

    for (size_t index = 0; index < kCheckedKernels.size(); ++index) {
        Numbers<> expected(kTwinOutputs);
        CHECK_EQ(Launch([&] { kCheckedKernels[index].run(in.data(), expected.data(), tiling); }), "");
        static const TwinKernel* kernel;
        kernel = &kUncheckedKernels[index];
        for (uint32_t blocks = 1; blocks <= (kernel->usesManyCores ? 7 : 1); ++blocks) {
            Numbers<> actual(kTwinOutputs);
            ascendstep::backend::KernelCall call{};
            call.kernel.entry = [](uint8_t* const* out) {
                kernel->run(in.data(), reinterpret_cast<float*>(*out), tiling);
            };
            call.blockDim = blocks;
            call.arguments = {reinterpret_cast<uint8_t*>(actual.data())};
            ascendstep::backend::Run(call);
            for (size_t i = 0; i < actual.size(); ++i) {
                if (aicore::BitsOf(actual[i]) == aicore::BitsOf(expected[i])) continue;
                check::Fail(__FILE__, __LINE__, std::string(kernel->name) + " differs at " + std::to_string(i));
            }
        }
    }
}
