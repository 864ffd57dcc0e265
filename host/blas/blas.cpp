#include "blas.h"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>

#include "../acl/headroom.h"

namespace ascendstep {
namespace {

std::atomic<const char*> libraryPath{"libscipy_openblas.so"};

// These bound the address space of the library, and of the work buffer that each product under way may map.
constexpr size_t kLibraryBytes = 64 << 20;
constexpr size_t kBufferBytes = 36 << 20;

// As it loads, OpenBLAS starts a thread with a buffer for each core that it may run on. We need none of them.
void* OpenWithoutThreads(const char* path) {
    cpu_set_t allowed, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    const bool pinned =
        sched_getaffinity(0, sizeof(allowed), &allowed) == 0 && sched_setaffinity(0, sizeof(one), &one) == 0;
    // It is opened locally, since SciPy brings another copy with the same names.
    void* const library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (pinned) sched_setaffinity(0, sizeof(allowed), &allowed);
    return library;
}

constexpr int kRowMajor = 101, kPlain = 111, kTransposed = 112, kLower = 122;

// Under qemu, OpenBLAS 0.3.31's generic SVE and SME builds return wrong values from ssyrk. Their sgemm is right.
#if defined(__x86_64__)
constexpr bool kTrustsSyrk = true;
#else
constexpr bool kTrustsSyrk = false;
#endif

struct Blas {
    Blas() {
        if (!HasHeadroom(kLibraryBytes)) throw std::bad_alloc();
        const char* const chosen = std::getenv("ASCENDSTEP_BLAS");
        void* const library = OpenWithoutThreads(chosen && *chosen ? chosen : libraryPath.load());
        const auto find = [library](auto& function, const char* name) {
            return function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(library, name));
        };
        void (*setThreads)(int) = nullptr;
        if (library && find(setThreads, "scipy_openblas_set_num_threads") && find(sgemm, "scipy_cblas_sgemm") &&
            find(ssyrk, "scipy_cblas_ssyrk")) {
            // The cores are the threads. A product that BLAS split further would round by the thread count.
            setThreads(1);
            return;
        }
        error = std::string("the matrix unit needs the package scipy-openblas32: ") + dlerror() +
                ". Install it, or set ASCENDSTEP_BLAS to its libscipy_openblas.so";
    }

    void (*sgemm)(int order, int transposeA, int transposeB, int m, int n, int k, float alpha, const float* a,
                  int pitchA, const float* b, int pitchB, float beta, float* c, int pitchC) = nullptr;
    void (*ssyrk)(int order, int triangle, int transposeA, int n, int k, float alpha, const float* a, int pitchA,
                  float beta, float* c, int pitchC) = nullptr;
    std::string error;
};

// Squares of four are turned in registers, and each cache line of the lower triangle is fetched once.
void MirrorLowerTriangle(float* c, ptrdiff_t side, ptrdiff_t pitch) {
    using Four = float __attribute__((vector_size(16), aligned(4), may_alias));
    constexpr ptrdiff_t kRows = 8;
    const auto at = [=](ptrdiff_t row, ptrdiff_t column) { return reinterpret_cast<Four*>(c + row * pitch + column); };
    for (ptrdiff_t first = 0; first < side; first += kRows) {
        const auto mirrorColumn = [=](ptrdiff_t column) {
            const ptrdiff_t end = std::min(first + kRows, column);
            for (ptrdiff_t row = first; row < end; ++row) c[row * pitch + column] = c[column * pitch + row];
        };
        ptrdiff_t column = first + 1;
        for (; column < std::min(first + kRows, side); ++column) mirrorColumn(column);
        for (; column + 4 <= side; column += 4) {
            for (ptrdiff_t row = first; row < first + kRows; row += 4) {
                const Four w = *at(column, row), x = *at(column + 1, row);
                const Four y = *at(column + 2, row), z = *at(column + 3, row);
#pragma GCC unroll 4
                for (int i = 0; i < 4; ++i) *at(row + i, column) = Four{w[i], x[i], y[i], z[i]};
            }
        }
        for (; column < side; ++column) mirrorColumn(column);
    }
}

const Blas& TheBlas() {
    static const Blas blas;
    return blas;
}

}  // namespace
}  // namespace ascendstep

void ascendstepSetBlasPath(const char* path) {
    // An earlier copy is never freed, since another thread may be reading it.
    if (std::strcmp(path, ascendstep::libraryPath) != 0) ascendstep::libraryPath = strdup(path);
}

void ascendstepRequireBlasRoom(unsigned threads) {
    if (!ascendstep::HasHeadroom(threads * ascendstep::kBufferBytes)) throw std::bad_alloc();
}

const char* ascendstepBlasError() {
    const std::string& error = ascendstep::TheBlas().error;
    return error.empty() ? nullptr : error.c_str();
}

void ascendstepSgemm(bool transposeA, bool transposeB, int m, int n, int k, const float* a, int pitchA, const float* b,
                     int pitchB, float* c, int pitchC) {
    using namespace ascendstep;
    if (const char* error = ascendstepBlasError()) throw std::runtime_error(error);
    const int formOfA = transposeA ? kTransposed : kPlain;
    const int formOfB = transposeB ? kTransposed : kPlain;
    // A matrix times its own transpose is symmetric, which saves a third of the time unless it is small.
    if (kTrustsSyrk && a == b && pitchA == pitchB && formOfA != formOfB && m == n && n >= 64) {
        TheBlas().ssyrk(kRowMajor, kLower, formOfA, n, k, 1, a, pitchA, 0, c, pitchC);
        return MirrorLowerTriangle(c, n, pitchC);
    }
    TheBlas().sgemm(kRowMajor, formOfA, formOfB, m, n, k, 1, a, pitchA, b, pitchB, 0, c, pitchC);
}
