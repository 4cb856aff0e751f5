# Only a tier's own file is built for its instructions, and it is called only once they are found.
file(GLOB sources CONFIGURE_DEPENDS *.c msm/*.c)
add_library(zk_cpu STATIC ${sources} scalar/portable.c goldilocks/merkle.c goldilocks/ntt.c goldilocks/portable.c)
target_link_libraries(zk_cpu PUBLIC zk_core)
zk_arithmetic_sources(UNROLLED avx2/tier.c scalar/portable.c goldilocks/portable.c)
zk_arithmetic_sources(COMPACT ifma/tier.c goldilocks/avx2.c goldilocks/avx512.c)

# Carry chains are slower when the compiler moves their words through vector registers.
set_property(SOURCE scalar/portable.c goldilocks/portable.c APPEND PROPERTY
    COMPILE_OPTIONS -fno-tree-slp-vectorize)
# Or GCC shares the address of a carry intrinsic's result, and then passes each word of a chain through it.
set_property(SOURCE scalar/portable.c APPEND PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-gcse>)
set_property(SOURCE scalar/portable.c avx2/tier.c ifma/tier.c APPEND PROPERTY COMPILE_OPTIONS
    $<$<C_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_sources(zk_cpu PRIVATE avx2/tier.c ifma/tier.c goldilocks/avx2.c goldilocks/avx512.c)
    set_property(SOURCE avx2/tier.c APPEND PROPERTY COMPILE_OPTIONS -mbmi2 -mavx2)
    set_property(SOURCE ifma/tier.c APPEND PROPERTY COMPILE_OPTIONS -mavx512ifma -mavx512dq -mavx512vl -mbmi2)
    set_property(SOURCE goldilocks/avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2)
    set_property(SOURCE goldilocks/avx512.c APPEND PROPERTY COMPILE_OPTIONS -mavx512ifma -mavx512dq -mavx512vl)
    # Or GCC moves G2's values, which are hundreds of bytes, by slow string copies.
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
        set_property(SOURCE avx2/tier.c APPEND PROPERTY
            COMPILE_OPTIONS -mstringop-strategy=libcall --param=sra-max-scalarization-size-Ospeed=2048)
    endif()
    # The processor looks only a product's length ahead, so GCC is to mix carries in with the multiplies.
    if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ZKRIG_SANITIZE)
        set_property(SOURCE ifma/tier.c goldilocks/avx2.c goldilocks/avx512.c APPEND PROPERTY
            COMPILE_OPTIONS -fschedule-insns -fsched-pressure)
    endif()
endif()
