// The OpenBLAS of the package scipy-openblas32, which is opened when it is first needed.
#pragma once

// C names, because device `cpu` compiles the core under another namespace.
extern "C" {

// Says where the library is. Without this call the dynamic loader looks for it by name.
__attribute__((visibility("default"))) void ascendstepSetBlasPath(const char* path);

// Throws std::bad_alloc unless there is room for this many products at once. OpenBLAS itself would end the process.
void ascendstepRequireBlasRoom(unsigned threads);

// Returns why there is no BLAS, or null if there is. Throws std::bad_alloc if there is no room to load it.
__attribute__((visibility("default"))) const char* ascendstepBlasError();

// c = a b, in row-major order, on the calling thread. Throws if there is no BLAS.
void ascendstepSgemm(bool transposeA, bool transposeB, int m, int n, int k, const float* a, int pitchA, const float* b,
                     int pitchB, float* c, int pitchC);
}
