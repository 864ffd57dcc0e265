// The OpenBLAS of the package scipy-openblas32, which is opened when it is first needed.
#pragma once

// C names, because device `cpu` compiles the core under another namespace.
extern "C" {

// Why there is no BLAS, or null if there is.
__attribute__((visibility("default"))) const char* ascendstepBlasError();

// c = a b, in row-major order, on the calling thread. Throws if there is no BLAS.
void ascendstepSgemm(bool transposeA, bool transposeB, int m, int n, int k, const float* a, int pitchA, const float* b,
                     int pitchB, float* c, int pitchC);
}
