#include "timing/profile.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iomanip>

#include "grid.h"
#include "timing/schedule.h"

namespace ascendstep::aicore::timing {
namespace {

const char* AccountName(int pipe) { return pipe == kMatrixPipe ? "M" : NameOf(static_cast<pipe_t>(pipe)); }

uint64_t SizeOfSet(const RangeSet& set) {
    uint64_t bytes = 0;
    set.ForEach({0, UINT64_MAX}, [&](const Range& part) { bytes += part.Size(); });
    return bytes;
}

// No kernel that reads and writes these bytes is faster.
double MemoryFloor(const Recording& recording, const Fitted& fitted) {
    const double bytes = SizeOfSet(recording.inputs) + SizeOfSet(recording.written);
    return bytes / (fitted.hbmBytesPerCycle * recording.soc.vectorCores);
}

uint64_t BytesWrittenByProducts(const Recording& recording) {
    uint64_t bytes = 0;
    for (const CoreSteps& core : recording.cores) {
        for (const ProductWork& work : core.products) bytes += static_cast<uint64_t>(work.bytesWritten);
    }
    return bytes;
}

void WriteLines(std::ostream& out, const Recording& recording, const Timeline& timeline) {
    for (size_t i = 0; i < recording.lines.size(); ++i) {
        const Line& line = recording.lines[i];
        out << (i ? ",\n" : "") << "{\"call\": " << std::quoted(line.site.call)
            << ", \"file\": " << std::quoted(line.site.caller.file) << ", \"line\": " << line.site.caller.line
            << ", \"pipe\": " << std::quoted(AccountName(line.pipe)) << ", \"count\": " << line.count
            << ", \"bytes\": " << line.bytes << ", \"repeats\": " << line.repeats
            << ", \"arithmetic_cycles\": " << line.arithmeticCycles << ", \"conflict_cycles\": " << line.conflictCycles
            << ", \"busy_cycles\": " << timeline.lineBusy[i] << "}";
    }
}

void WriteProfile(std::ostream& out, const char* kernel, const Recording& recording) {
    const char* traced = std::getenv("ASCENDSTEP_PROFILE_CORES");
    const Fitted fitted;
    const Timeline timeline = Schedule(recording, fitted, traced ? std::strtoul(traced, nullptr, 10) : 0);
    const Soc& soc = recording.soc;
    out.imbue(std::locale::classic());
    out << std::fixed << std::setprecision(1) << "{\"kernel\": " << std::quoted(kernel)
        << ", \"soc\": " << std::quoted(soc.name) << ", \"megahertz\": " << soc.megahertz
        << ", \"chip_cores\": " << soc.vectorCores << ", \"blocks\": " << recording.cores.size()
        << ", \"cycles\": " << timeline.total << ", \"launch_cycles\": " << timeline.launch
        << ", \"idle_cycles\": " << timeline.idle << ", \"write_back_cycles\": " << timeline.total - timeline.end
        << ", \"hbm_cycles\": " << timeline.hbmBytes / (fitted.hbmBytesPerCycle * soc.vectorCores)
        << ", \"memory_floor_cycles\": " << MemoryFloor(recording, fitted)
        << ", \"hbm_bytes\": " << static_cast<uint64_t>(timeline.hbmBytes)
        << ", \"product_bytes_written\": " << BytesWrittenByProducts(recording)
        << ", \"distinct_bytes\": " << SizeOfSet(recording.read) + SizeOfSet(recording.written)
        << ", \"pipe_cycles\": {";
    for (int pipe = 0; pipe < kAccounts; ++pipe) {
        if (pipe == kMatrixPipe && timeline.pipeBusy[pipe] == 0) continue;
        out << (pipe ? ", " : "") << std::quoted(AccountName(pipe)) << ": " << timeline.pipeBusy[pipe];
    }
    out << "},\n\"lines\": [";
    WriteLines(out, recording, timeline);
    out << "],\n\"spans\": [";
    const char* separator = "";
    for (const Span& span : timeline.spans) {
        out << separator << "[" << span.core << "," << span.line << "," << span.begin << "," << span.end << "]";
        separator = ",";
    }
    out << "]}\n";
}

}  // namespace

const char* ProfileFolder() { return std::getenv("ASCENDSTEP_PROFILE_FOLDER"); }

std::optional<std::string> RunProfiled(const sim::Launch& launch, const std::string& folder) {
    // The names sort in the order of the launches.
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    const std::string path = Join({folder, "/", now, "-", getpid(), ".json"});
    Recording recording(*launch.soc);
    recording.skipsProducts = std::getenv("ASCENDSTEP_PROFILE_SKIPS_PRODUCTS") != nullptr;
    if (auto report = Grid(launch, &recording).Run()) return report;
    std::ofstream out(path);
    WriteProfile(out, launch.kernelName, recording);
    out.close();
    if (!out) return Join({"the profile of kernel ", launch.kernelName, " could not be written to ", path});
    return std::nullopt;
}

}  // namespace ascendstep::aicore::timing
