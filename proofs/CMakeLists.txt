file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_proofs STATIC ${sources})
target_link_libraries(zk_proofs PUBLIC zk_runtime)

# Words that were just written are slow to read through vector registers.
set_property(SOURCE groth16/circom/graph/compile.c groth16/circom/graph/file.c groth16/circom/graph/operators.c
    APPEND PROPERTY COMPILE_OPTIONS -fno-tree-vectorize)
