// printf, DumpTensor and assertions.
#include "ascendstep/ascendc/debug.h"

#include "arithmetic.h"
#include "instruction.h"

namespace ascendstep::aicore {
namespace {

template <typename T>
std::string Formatted(const std::string& conversion, T value) {
    std::string text(std::snprintf(nullptr, 0, conversion.c_str(), value), '\0');
    std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
    return text;
}

// `flags` runs from the percent sign to the precision. The argument's type stands in for a length.
std::string Converted(const std::string& flags, char letter, const Printed& argument) {
    const bool isReal = argument.kind == Printed::kReal;
    const auto whole = static_cast<long long>(argument.bits);
    if (std::strchr("fFeEgGaA", letter)) {
        const double number = argument.kind == Printed::kSigned ? static_cast<double>(whole) : argument.bits;
        return Formatted(flags + letter, isReal ? argument.real : number);
    }
    if (isReal) return Formatted(flags + 'f', argument.real);
    if (letter == 's' && argument.kind == Printed::kPointer && whole) return Formatted(flags + 's', HostPointer(whole));
    if (letter == 'p') return Formatted(flags + 'p', HostPointer(whole));
    if (letter == 'c') return Formatted(flags + 'c', static_cast<int>(whole));
    if (!std::strchr("uxXo", letter)) return Formatted(flags + "lld", whole);
    const unsigned long long bits = argument.bytes > sizeof(int) ? argument.bits : static_cast<uint32_t>(whole);
    return Formatted(flags + "ll" + letter, bits);
}

std::string FormatText(const char* format, std::initializer_list<Printed> arguments) {
    std::string text;
    const Printed* next = arguments.begin();
    while (const char letter = *format++) {
        if (letter != '%' || *format == '%' || next == arguments.end()) {
            format += letter == '%' && *format == '%';
            text += letter;
            continue;
        }
        std::string flags = "%";
        for (; *format && std::strchr("-+ #.*0123456789", *format); ++format) {
            const bool isGiven = *format == '*' && next + 1 != arguments.end();
            if (isGiven) flags += Converted("%", 'd', *next++);
            if (*format != '*') flags += *format;
        }
        format += std::strspn(format, "hlLjzt");
        if (*format) text += Converted(flags, *format++, *next++);
    }
    return text;
}

// In the order of Type. Any other type is shown as unsigned integers of its width.
constexpr const char* kTypeNames[] = {"float16", "bfloat16", "float32", "int8",  "uint8", "int16",
                                      "uint16",  "int32",    "uint32",  "int64", "other"};

std::string ElementText(const Dump& dump, const uint8_t* element) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, std::min<size_t>(dump.elementBytes, sizeof(bits)));
    const std::string text = WithType(VectorTypes{}, dump.type,
                                      [&](auto zero) { return std::to_string(Widen(Load<decltype(zero)>(&bits))); });
    return text.empty() ? std::to_string(bits) : text;
}

// With a shape, each row has a line to itself.
template <typename IsUndefined>
void PrintElements(const Dump& dump, const char* position, const uint8_t* data, IsUndefined isUndefined) {
    const uint32_t rank = std::min<uint32_t>(dump.shape.shapeDim, AscendC::K_MAX_DIM);
    const uint32_t columns = rank && dump.shape.shape[rank - 1] ? dump.shape.shape[rank - 1] : dump.count;
    std::string text =
        Join({"DumpTensor: desc=", dump.label, ", data_type=", kTypeNames[static_cast<int>(dump.type)],
              ", position=", position, ", dump_size=", dump.count, ", core=", AscendC::GetBlockIdx(), "\n["});
    for (uint64_t i = 0; i < dump.count; ++i) {
        const Range bytes{i * dump.elementBytes, (i + 1) * dump.elementBytes};
        if (i > 0) text += i % columns ? ", " : "]\n[";
        text += isUndefined(bytes) ? "?" : ElementText(dump, data + bytes.begin);
    }
    std::fputs((text + "]\n").c_str(), stdout);
}

// Checks the bounds, and issues nothing.
template <typename Place>
uint64_t StartOf(const Site& site, const Place& place, const Dump& dump) {
    Instruction read(Core::Current(), site, PIPE_S);
    return read.Touch(Mode::kRead, "the tensor", place, 0, uint64_t{dump.count} * dump.elementBytes).begin;
}

}  // namespace

int Print(const char* format, std::initializer_list<Printed> arguments) {
    const std::string text = FormatText(format, arguments);
    return static_cast<int>(std::fwrite(text.data(), 1, text.size(), stdout));
}

void FailAssertion(const Caller& caller, const char* condition, const char* format,
                   std::initializer_list<Printed> arguments) {
    std::string message = FormatText(format, arguments);
    message.erase(message.find_last_not_of('\n') + 1);
    if (!Core::IsRunning()) {
        std::fprintf(stderr, "%s:%d: the assertion %s is false\n", caller.file, caller.line, condition);
        std::abort();
    }
    Fail(rule::kMisuse, {"the assertion", caller}, {condition, " is false", message.empty() ? "" : ": ", message},
         {"check the tiling and the arguments"});
}

void PrintTensor(const Site& site, const Local& place, const Dump& dump) {
    const Core& core = Core::Current();
    const uint64_t start = StartOf(site, place, dump);
    PrintElements(dump, "UB", core.At(start), [&](const Range& bytes) {
        return core.undefined.Any(BitsOfBytes({start + bytes.begin, start + bytes.end}));
    });
}

void PrintTensor(const Site& site, const Global& place, const Dump& dump) {
    const uint64_t start = StartOf(site, place, dump);
    PrintElements(dump, "GM", HostPointer(start), [&](const Range& bytes) {
        bool isUnwritten = false;
        Core::Current().ForEachUnwritten({start + bytes.begin, start + bytes.end},
                                         [&](const Range&) { isUnwritten = true; });
        return isUnwritten;
    });
}

}  // namespace ascendstep::aicore

void AscendC::Trap(aicore::Caller caller) {
    aicore::Fail(aicore::rule::kMisuse, {"Trap", caller}, {"stops the kernel"}, {"see the condition that led here"});
}
