#include "report.h"

namespace ascendstep::aicore {
namespace {

std::string Line(const Site& site, Pieces what) {
    return Join({"\n  ", site.caller.file, ":", site.caller.line, ": ", site.call, " ", Join(what)});
}

std::string Advice(Pieces fix) { return "\n  fix: " + Join(fix); }

}  // namespace

std::string Join(Pieces pieces) {
    std::string text;
    for (const Piece& piece : pieces) text += piece.Text();
    return text;
}

void Fail(const char* rule, const Site& site, Pieces what, Pieces fix) {
    throw Violation{rule, Line(site, what) + Advice(fix)};
}

void Fail(const char* rule, const Site& site, Pieces what, const Site& other, Pieces otherWhat, Pieces fix) {
    throw Violation{rule, Line(site, what) + Line(other, otherWhat) + Advice(fix)};
}

}  // namespace ascendstep::aicore
