// A library with one of CANN's file names, which exports only the names in exports.inc.
// It opens the simulator instead of linking it, because dlsym would find every name of a linked library.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#if defined(__x86_64__)
#define JUMP_THROUGH(slot) "jmp *" slot "(%rip)\n"
#elif defined(__aarch64__)
#define JUMP_THROUGH(slot) "adrp x16, " slot "\nldr x16, [x16, :lo12:" slot "]\nbr x16\n"
#endif

namespace {

int (*refuse)(const char* function) = nullptr;

}  // namespace

// A jump passes on any arguments, so no signature is repeated here.
#define FORWARD(name)                                                                         \
    __attribute__((visibility("hidden"), used)) void* name##Target = nullptr;                 \
    asm(".pushsection .text\n.balign 4\n.globl " #name "\n.type " #name ", %function\n" #name \
        ":\n" JUMP_THROUGH(#name "Target") ".size " #name ", . - " #name "\n.popsection");
#define REFUSE(name) \
    int name() { return refuse(#name); }
extern "C" {
#include "exports.inc"
}
#undef FORWARD
#undef REFUSE

namespace {

void* Need(void* result) {
    if (result) return result;
    std::fprintf(stderr, "ascendstep's installation is broken: %s\n", dlerror());
    std::abort();
}

__attribute__((constructor)) void Connect() {
    // Found beside this file, through the run path.
    void* simulator = Need(dlopen("libascendstep_toolkit.so", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE));
    refuse = reinterpret_cast<decltype(refuse)>(Need(dlsym(simulator, "ascendstepRefuse")));
#define FORWARD(name) name##Target = Need(dlsym(simulator, #name));
#define REFUSE(name)
#include "exports.inc"
}

}  // namespace
