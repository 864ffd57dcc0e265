// Fits the cost model to the vendor's timings of Add, and prints its parameters and its errors.
// With --committed, prints the errors of the parameters that the simulator has now.
#include <cmath>
#include <string_view>

#include "add_variants.h"
#include "grid.h"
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

constexpr Parameter kParameters[] = {
    {"hbmBytesPerCycle", &Fitted::hbmBytesPerCycle, 20},
    {"writeBytesPerCycle", &Fitted::writeBytesPerCycle, 32},
    {"readLatency", &Fitted::readLatency, 500},
    {"issueCycles", &Fitted::issueCycles, 2},
    {"vectorStartCycles", &Fitted::vectorStartCycles, 16},
};

bool IsFitted(const Variant& variant) { return std::count(std::begin(kFittedTo), std::end(kFittedTo), variant.name); }

std::deque<Recording> RecordVariants() {
    GM_ADDR matrices[] = {AllocateMatrix(kColumns), AllocateMatrix(kColumns), AllocateMatrix(kColumns)};
    std::deque<Recording> recordings;
    for (const Variant& variant : kVariants) {
        sim::Launch launch;
        launch.soc = FindSoc("Ascend910B1");
        launch.blockDim = variant.cores;
        launch.kernel = [&] { add(matrices[0], matrices[1], matrices[2], kColumns, variant); };
        const auto report = aicore::Grid(launch, &recordings.emplace_back(*launch.soc)).Run();
        if (report) throw std::runtime_error(*report);
    }
    return recordings;
}

Microseconds Model(const Recording& recording, const Fitted& fitted) {
    const auto timeline = Schedule(recording, fitted);
    const double megahertz = recording.soc.megahertz;
    const auto mean = [&](pipe_t pipe) { return timeline.pipeBusy[pipe] / recording.cores.size() / megahertz; };
    return {timeline.total / megahertz, mean(PIPE_S), mean(PIPE_V), mean(PIPE_MTE2), mean(PIPE_MTE3)};
}

// The sum of the squared logarithms of modelled over published. A pipe's time counts only on one core: on many, it
// also depends on which of a read and a write is made to wait, which the model does not know.
double Misfit(const std::deque<Recording>& recordings, const Fitted& fitted) {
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

// Moves one parameter at a time for as long as that helps, in ever smaller steps.
Fitted Fit(const std::deque<Recording>& recordings) {
    Fitted best;
    for (const Parameter& parameter : kParameters) best.*parameter.value = parameter.guess;
    double least = Misfit(recordings, best);
    for (double step = 0.16; step > 0.002;) {
        const double before = least;
        for (const Parameter& parameter : kParameters) {
            for (const double factor : {1 + step, 1 / (1 + step)}) {
                Fitted trial = best;
                trial.*parameter.value *= factor;
                if (const double misfit = Misfit(recordings, trial); misfit < least) {
                    least = misfit;
                    best = trial;
                    break;
                }
            }
        }
        if (least == before) step /= 2;
    }
    return best;
}

}  // namespace

int main(int argc, char** argv) {
    const std::deque<Recording> recordings = RecordVariants();
    const Fitted fitted = argc > 1 && std::string_view(argv[1]) == "--committed" ? Fitted{} : Fit(recordings);
    for (const Parameter& parameter : kParameters) std::printf("%s = %.3g\n", parameter.name, fitted.*parameter.value);
    std::puts("\n| Variant | In the fit | Published, µs | Modelled, µs | Error | S | V | MTE2 | MTE3 |");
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
