# scripts/fuzz builds and runs these with clang. Here they are only compiled, so that they cannot go stale.
add_library(zk_fuzz_targets OBJECT gnark.c graph.c halo2.c halo2_files.c json.c stratum.c wasm.c
    wtns.c zkey.c zkwasm.c)
target_link_libraries(zk_fuzz_targets PRIVATE zk_core)
