#include "report.h"

namespace ascendstep::aicore {
namespace {

std::string Line(const Site& site, Pieces what) {
    return Join({"\n  ", PlaceText(site.caller), ": ", site.call, " ", Join(what)});
}

std::string Advice(Pieces fix) { return "\n  fix: " + Join(fix); }

}  // namespace

std::string Join(Pieces pieces) {
    std::string text;
    for (const Piece& piece : pieces) text += piece.Text();
    return text;
}

std::string PlaceText(const Caller& caller) {
    return caller.line ? Join({caller.file, ":", caller.line}) : caller.file;
}

Violation::Violation(const char* broken, const Site& site, Pieces what, Pieces fix)
    : rule(broken), lines(Line(site, what)), advice(Advice(fix)), places{site.caller, site.caller} {}

Violation::Violation(const char* broken, const Site& site, Pieces what, const Site& other, Pieces otherWhat, Pieces fix)
    : rule(broken),
      lines(Line(site, what) + Line(other, otherWhat)),
      advice(Advice(fix)),
      places{site.caller, other.caller} {}

void Fail(const char* rule, const Site& site, Pieces what, Pieces fix) { Stop({rule, site, what, fix}); }

void Fail(const char* rule, const Site& site, Pieces what, const Site& other, Pieces otherWhat, Pieces fix) {
    Stop({rule, site, what, other, otherWhat, fix});
}

Violation PartialOverlap(const Site& site, const char* source) {
    return {
        rule::kOverlap,
        site,
        {"writes dst over a part of ", source, " that it may not have read yet"},
        {"write to another buffer; an elementwise call may also have dst coincide exactly with a source of its width"}};
}

}  // namespace ascendstep::aicore
