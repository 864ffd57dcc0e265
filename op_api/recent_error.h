// CANN gives an operator package no public way to set aclGetRecentErrMsg's text, so we keep our own.
#pragma once

#include <string>

namespace ascendstep {

void SetRecentError(std::string message);

}  // namespace ascendstep

// This thread's latest message, or null. Reading clears it; the text stays valid until the next read.
extern "C" __attribute__((visibility("default"))) const char* ascendstepGetRecentErrMsg();
