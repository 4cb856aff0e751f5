#define zk_gl_avx512 zk_gl_avx512_emulated
#include "cpu_fallback/goldilocks/avx512.c" /* NOLINT(bugprone-suspicious-include) */
