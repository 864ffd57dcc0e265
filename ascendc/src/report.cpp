#include "report.h"

namespace ascendstep::aicore {
namespace {

std::string Line(const Site& site, Pieces what) {
    const std::string number = site.caller.line ? Join({":", site.caller.line}) : "";
    return Join({"\n  ", site.caller.file, number, ": ", site.call, " ", Join(what)});
}

std::string Advice(Pieces fix) { return "\n  fix: " + Join(fix); }

}  // namespace

std::string Join(Pieces pieces) {
    std::string text;
    for (const Piece& piece : pieces) text += piece.Text();
    return text;
}

void Fail(const char* rule, const Site& site, Pieces what, Pieces fix) { Stop({rule, Line(site, what) + Advice(fix)}); }

void Fail(const char* rule, const Site& site, Pieces what, const Site& other, Pieces otherWhat, Pieces fix) {
    Stop({rule, Line(site, what) + Line(other, otherWhat) + Advice(fix)});
}

void FailOverlap(const Site& site, const char* source) {
    Fail(
        rule::kOverlap, site, {"writes dst over a part of ", source, " that it may not have read yet"},
        {"write to another buffer; an elementwise call may also have dst coincide exactly with a source of its width"});
}

}  // namespace ascendstep::aicore
