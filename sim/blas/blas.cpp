#include "blas.h"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace ascendstep {
namespace {

std::string BlasPath() {
    if (const char* chosen = std::getenv("ASCENDSTEP_BLAS"); chosen && *chosen) return chosen;
#ifdef ASCENDSTEP_BLAS
    return ASCENDSTEP_BLAS;
#else
    // pip installs the two packages side by side.
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(BlasPath), &self);
    const std::string path = self.dli_fname;
    return path.substr(0, path.rfind("ascendstep/_native/")) + "scipy_openblas32/lib/libscipy_openblas.so";
#endif
}

struct Blas {
    Blas() {
        // Locally, since SciPy brings another copy with the same names.
        void* library = dlopen(BlasPath().c_str(), RTLD_NOW | RTLD_LOCAL);
        void* setThreads = library ? dlsym(library, "scipy_openblas_set_num_threads") : nullptr;
        void* function = setThreads ? dlsym(library, "scipy_cblas_sgemm") : nullptr;
        if (!function) {
            error = std::string("the matrix unit needs the package scipy-openblas32: ") + dlerror() +
                    ". Install it beside ascendstep, or set ASCENDSTEP_BLAS to its libscipy_openblas.so";
            return;
        }
        // The cores are the threads. A product that BLAS split further would round by the thread count.
        reinterpret_cast<void (*)(int)>(setThreads)(1);
        sgemm = reinterpret_cast<decltype(sgemm)>(function);
    }

    void (*sgemm)(int order, int transposeA, int transposeB, int m, int n, int k, float alpha, const float* a,
                  int pitchA, const float* b, int pitchB, float beta, float* c, int pitchC) = nullptr;
    std::string error;
};

const Blas& TheBlas() {
    static const Blas blas;
    return blas;
}

}  // namespace
}  // namespace ascendstep

const char* ascendstepBlasError() {
    return ascendstep::TheBlas().sgemm ? nullptr : ascendstep::TheBlas().error.c_str();
}

void ascendstepSgemm(bool transposeA, bool transposeB, int m, int n, int k, const float* a, int pitchA, const float* b,
                     int pitchB, float* c, int pitchC) {
    constexpr int kRowMajor = 101, kPlain = 111, kTransposed = 112;
    if (const char* error = ascendstepBlasError()) throw std::runtime_error(error);
    ascendstep::TheBlas().sgemm(kRowMajor, transposeA ? kTransposed : kPlain, transposeB ? kTransposed : kPlain, m, n,
                                k, 1, a, pitchA, b, pitchB, 0, c, pitchC);
}
