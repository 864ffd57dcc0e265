// The SIMD tiles of device `cpu` give the simulator's bits. Only the payload of a NaN may differ.
#include <cmath>
#include <random>

#include "ascendstep/launch.h"
#include "check.h"
#include "kernel_operator.h"
#include "tile_kernels.h"

extern "C" const char* ascendstepCpuInstructionSet();

namespace {

using ascendstep::aicore::Type;
using Bytes = std::vector<uint8_t>;

bool CanRun() {
    const std::string wanted = std::getenv("INSTRUCTION_SET"), best = ascendstepCpuInstructionSet();
    if (wanted == "portable" || wanted == best || best == "avx512") return true;
    std::printf("this processor lacks %s\n", wanted.c_str());
    return false;
}

size_t WidthOf(Type type) {
    constexpr size_t kWidths[] = {2, 2, 4, 1, 1, 2, 2, 4, 4, 8};
    return kWidths[static_cast<int>(type)];
}

// Random bits, among which are the floats at which rounding or saturating goes wrong.
Bytes RandomElements(Type type, size_t count, uint32_t seed) {
    constexpr float kEdges[] = {0,      0.5f,     0.49999997f, 1.5f,    2.5f,    0.7f,     126.5f, 127.5f, 128.5f,
                                255.5f, 32767.5f, 65520,       0x1p23f, 0x1p31f, INFINITY, NAN,    1e-40f, 6e-8f};
    std::mt19937_64 random(seed);
    Bytes bytes(count * WidthOf(type));
    for (size_t i = 0; i < count; ++i) {
        uint64_t bits = random();
        const float value = kEdges[random() % std::size(kEdges)] * (random() % 2 ? 1 : -1);
        if (random() % 2) {
            using ascendstep::aicore::BitsOf;
            if (type == Type::kFloat) bits = BitsOf(value);
            if (type == Type::kHalf) bits = BitsOf(half(value));
            if (type == Type::kBfloat16) bits = BitsOf(bfloat16_t(value));
            if (type > Type::kFloat) bits = static_cast<int64_t>(bits) >> random() % 64;
        }
        std::memcpy(&bytes[i * WidthOf(type)], &bits, WidthOf(type));
    }
    return bytes;
}

uint64_t BitsOrNan(Type type, const Bytes& bytes, size_t index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[index * WidthOf(type)], WidthOf(type));
    const bool isNan = (type == Type::kFloat && (bits & 0x7FFFFFFF) > 0x7F800000) ||
                       (type == Type::kHalf && (bits & 0x7FFF) > 0x7C00) ||
                       (type == Type::kBfloat16 && (bits & 0x7FFF) > 0x7F80);
    return isNan ? ~uint64_t{0} : bits;
}

void Simulate(std::initializer_list<Bytes*> tensors, std::function<void()> kernel) {
    for (Bytes* tensor : tensors) ascendstep::sim::RegisterGlobal(tensor->data(), tensor->size());
    ascendstep::sim::Launch launch;
    launch.kernel = std::move(kernel);
    const std::string report = ascendstep::sim::Run(launch).value_or("");
    for (Bytes* tensor : tensors) ascendstep::sim::UnregisterGlobal(tensor->data());
    CHECK_EQ(report, "");
}

}  // namespace

TEST(EveryCallGivesTheSimulatorsBits) {
    if (!CanRun()) return;
    constexpr size_t kElements = 1003;
    const std::vector<TileKernel> simulated = on_sim::TileKernels(), fast = on_cpu::TileKernels();
    for (size_t index = 0; index < simulated.size(); ++index) {
        const TileKernel& kernel = simulated[index];
        const auto from = static_cast<Type>(kernel.from), to = static_cast<Type>(kernel.to);
        Bytes a = RandomElements(from, kElements, 1), b = RandomElements(from, kElements, 2);
        // With a NaN in every group, a reduction would prove nothing.
        if (std::string(kernel.name).find("Reduce") != std::string::npos) {
            std::mt19937 random(4);
            auto* const values = reinterpret_cast<float*>(a.data());
            std::generate(values + 128, values + kElements, [&] { return std::normal_distribution<float>()(random); });
        }
        Bytes expected = RandomElements(to, kElements, 3), actual = expected;
        Simulate({&a, &b, &expected}, [&] { kernel.run(a.data(), b.data(), expected.data(), kElements); });
        fast[index].run(a.data(), b.data(), actual.data(), kElements);
        for (size_t i = 0; i < kElements; ++i) {
            if (BitsOrNan(to, actual, i) == BitsOrNan(to, expected, i)) continue;
            check::Fail(__FILE__, __LINE__,
                        std::string(kernel.name) + " from type " + std::to_string(kernel.from) + " to type " +
                            std::to_string(kernel.to) + " differs at " + std::to_string(i));
        }
    }
}

TEST(AKernelOnGroupsGivesTheSimulatorsBits) {
    if (!CanRun()) return;
    for (const size_t count : {1, 63, 64, 65, 256, 264, 1003}) {
        const size_t groups = (count + 63) / 64;
        Bytes x(count * sizeof(float)), y = x;
        auto *const xs = reinterpret_cast<float*>(x.data()), *const ys = reinterpret_cast<float*>(y.data());
        std::mt19937 random(count);
        std::vector<float> largest(groups);
        for (size_t i = 0; i < count; ++i) {
            if (i / 64 == 2) continue;
            xs[i] = std::normal_distribution<float>()(random);
            ys[i] = std::normal_distribution<float>()(random);
            largest[i / 64] = std::max(largest[i / 64], std::fabs(ys[i] * 0.3f + xs[i]));
        }
        Bytes bytes(count), scales(groups * sizeof(float)), expectedBytes = bytes, expectedScales = scales;
        Simulate({&x, &y, &expectedBytes, &expectedScales},
                 [&] { on_sim::Quantize(x.data(), y.data(), expectedBytes.data(), expectedScales.data(), count); });
        on_cpu::Quantize(x.data(), y.data(), bytes.data(), scales.data(), count);
        CHECK(bytes == expectedBytes);
        CHECK(scales == expectedScales);
        for (size_t i = 0; i < count; ++i) {
            const float scale = reinterpret_cast<const float*>(scales.data())[i / 64];
            CHECK_EQ(scale, largest[i / 64] * (1.0f / 127));
            CHECK(std::fabs(static_cast<int8_t>(bytes[i]) * scale - (ys[i] * 0.3f + xs[i])) <= 0.54f * scale);
        }
    }
}
