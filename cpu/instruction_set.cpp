// Linked into the portable library, which runs anywhere and says which build this machine can run.

extern "C" const char* ascendstepCpuInstructionSet() {
#if defined(__x86_64__)
    // Every processor with AVX2 also has F16C.
    if (!__builtin_cpu_supports("avx2")) return "portable";
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return avx512 ? "avx512" : "avx2";
#else
    return "portable";
#endif
}
