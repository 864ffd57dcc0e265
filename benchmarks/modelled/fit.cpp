// Fits the cost model to the vendor's timings of Add and of Matmul, and prints its parameters and its errors.
// With --committed, prints the errors of the parameters that the simulator has now.
#include <cmath>
#include <string_view>

#include "add_variants.h"
#include "grid.h"
#include "matmul_variants.h"
#include "timing/schedule.h"

namespace {

using namespace ascendstep;
using aicore::timing::Fitted;
using aicore::timing::Recording;

// The variants that the fit may see. It has to predict the rest.
constexpr std::string_view kFittedTo[] = {"one-core", "8-KiB-copies", "32-KiB-copies", "L2-bypass"};

constexpr double Microseconds::* kTimes[] = {&Microseconds::task, &Microseconds::s, &Microseconds::v,
                                             &Microseconds::mte2, &Microseconds::mte3};

struct Parameter {
    const char* name;
    double Fitted::* value;
    double guess;
};

const std::vector<Parameter> kAddParameters = {
    {"hbmBytesPerCycle", &Fitted::hbmBytesPerCycle, 20},
    {"writeBytesPerCycle", &Fitted::writeBytesPerCycle, 32},
    {"readLatency", &Fitted::readLatency, 500},
    {"issueCycles", &Fitted::issueCycles, 2},
    {"vectorStartCycles", &Fitted::vectorStartCycles, 16},
};

const std::vector<Parameter> kMatmulParameters = {
    {"loadStartCycles", &Fitted::loadStartCycles, 64},
    {"loadRowCycles", &Fitted::loadRowCycles, 2},
    {"loadBytesPerCycle", &Fitted::loadBytesPerCycle, 110},
};

bool IsFitted(const Variant& variant) { return std::count(std::begin(kFittedTo), std::end(kFittedTo), variant.name); }

void Record(std::deque<Recording>& recordings, uint32_t blocks, std::function<void()> kernel) {
    static const auto workspace = static_cast<GM_ADDR>(AscendC::GmAlloc(kSystemWorkspaceBytes));
    sim::Launch launch;
    launch.soc = FindSoc("Ascend910B1");
    launch.blockDim = blocks;
    launch.kernel = std::move(kernel);
    launch.separateSystemWorkspace = workspace;
    Recording& recording = recordings.emplace_back(*launch.soc);
    recording.skipsProducts = true;
    if (const auto report = aicore::Grid(launch, &recording).Run()) throw std::runtime_error(*report);
}

// The vendor's times end with the last core, so they leave out what is then still in L2.
Microseconds Model(const Recording& recording, const Fitted& fitted) {
    const auto timeline = Schedule(recording, fitted);
    const double megahertz = recording.soc.megahertz;
    const auto mean = [&](pipe_t pipe) { return timeline.pipeBusy[pipe] / recording.cores.size() / megahertz; };
    return {timeline.end / megahertz, mean(PIPE_S), mean(PIPE_V), mean(PIPE_MTE2), mean(PIPE_MTE3)};
}

// The sum of the squared logarithms of modelled over published. A pipe's time counts only on one core: on many, it
// also depends on which of a read and a write is made to wait, which the model does not know.
double AddMisfit(const std::deque<Recording>& recordings, const Fitted& fitted) {
    double sum = 0;
    for (size_t i = 0; i < recordings.size(); ++i) {
        if (!IsFitted(kVariants[i])) continue;
        const Microseconds modelled = Model(recordings[i], fitted);
        for (const auto time : kTimes) {
            if (time != &Microseconds::task && kVariants[i].cores > 1) continue;
            sum += std::pow(std::log(modelled.*time / kVariants[i].published.*time), 2);
        }
    }
    return sum;
}

double ModelMatmul(const MatmulVariant& variant, const Recording& recording, const Fitted& fitted) {
    const auto timeline = Schedule(recording, fitted);
    return (timeline.end - (variant.problem.countsLaunch ? 0 : timeline.launch)) / recording.soc.megahertz;
}

double MatmulMisfit(const std::deque<Recording>& recordings, const Fitted& fitted) {
    double sum = 0;
    for (size_t i = 0; i < recordings.size(); ++i) {
        if (!kMatmulVariants[i].isFitted) continue;
        sum += std::pow(std::log(ModelMatmul(kMatmulVariants[i], recordings[i], fitted) / kMatmulVariants[i].published),
                        2);
    }
    return sum;
}

// Moves one parameter at a time for as long as that helps, in ever smaller steps.
void Fit(Fitted& best, const std::vector<Parameter>& parameters, const std::deque<Recording>& recordings,
         decltype(AddMisfit) misfitOf) {
    for (const Parameter& parameter : parameters) best.*parameter.value = parameter.guess;
    double least = misfitOf(recordings, best);
    for (double step = 0.16; step > 0.002;) {
        const double before = least;
        for (const Parameter& parameter : parameters) {
            for (const double factor : {1 + step, 1 / (1 + step)}) {
                Fitted trial = best;
                trial.*parameter.value *= factor;
                if (const double misfit = misfitOf(recordings, trial); misfit < 0.999 * least) {
                    least = misfit;
                    best = trial;
                    break;
                }
            }
        }
        if (least == before) step /= 2;
    }
}

void PrintAddErrors(const std::deque<Recording>& recordings, const Fitted& fitted) {
    std::puts("\n| Add | In the fit | Published, µs | Modelled, µs | Error | S | V | MTE2 | MTE3 |");
    std::puts("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < recordings.size(); ++i) {
        const Variant& variant = kVariants[i];
        const Microseconds modelled = Model(recordings[i], fitted);
        std::printf("| %s | %s | %.1f | %.1f |", variant.name, IsFitted(variant) ? "yes" : "no", variant.published.task,
                    modelled.task);
        for (const auto time : kTimes) {
            std::printf(" %+.0f%% |", 100 * (modelled.*time / variant.published.*time - 1));
        }
        std::puts("");
    }
}

void PrintMatmulErrors(const std::deque<Recording>& recordings, const Fitted& fitted) {
    std::puts("\n| Matmul | In the fit | Published, µs | Modelled, µs | Error |\n|---|---|--:|--:|--:|");
    for (size_t i = 0; i < recordings.size(); ++i) {
        const MatmulVariant& variant = kMatmulVariants[i];
        const double modelled = ModelMatmul(variant, recordings[i], fitted);
        std::printf("| %s | %s | %.1f | %.1f | %+.0f%% |\n", variant.name, variant.isFitted ? "yes" : "no",
                    variant.published, modelled, 100 * (modelled / variant.published - 1));
    }
}

}  // namespace

int main(int argc, char** argv) {
    GM_ADDR matrices[] = {AllocateMatrix(kColumns), AllocateMatrix(kColumns), AllocateMatrix(kColumns)};
    std::deque<Recording> adds, products;
    for (const Variant& variant : kVariants) {
        Record(adds, variant.cores, [&] { add(matrices[0], matrices[1], matrices[2], kColumns, variant); });
    }
    for (const MatmulVariant& variant : kMatmulVariants) {
        const auto multiply = variant.isMdl ? Multiply<CFG_MDL> : Multiply<CFG_NORM>;
        Record(products, variant.blocks, [&] { multiply(matrices[0], matrices[1], matrices[2], variant); });
    }

    Fitted fitted;
    if (argc < 2 || std::string_view(argv[1]) != "--committed") {
        Fit(fitted, kAddParameters, adds, AddMisfit);
        Fit(fitted, kMatmulParameters, products, MatmulMisfit);
    }
    for (const auto* parameters : {&kAddParameters, &kMatmulParameters}) {
        for (const Parameter& each : *parameters) std::printf("%s = %.3g\n", each.name, fitted.*each.value);
    }
    PrintAddErrors(adds, fitted);
    PrintMatmulErrors(products, fitted);
}
