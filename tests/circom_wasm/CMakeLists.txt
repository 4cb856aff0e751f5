add_library(zk_test_wasm STATIC module.c)
target_link_libraries(zk_test_wasm PUBLIC zk_proofs zk_test_devices)
target_compile_definitions(zk_test_wasm PRIVATE FORMS_WASM="${CMAKE_CURRENT_SOURCE_DIR}/forms.wasm")

foreach(name describe rewrite cache)
    zk_add_test(circom_wasm_${name} SOURCES ${name}_test.c LIBS zk_test_wasm)
endforeach()
target_compile_definitions(test_circom_wasm_rewrite PRIVATE
    BLS381_WASM="${PROJECT_SOURCE_DIR}/tests/groth16_formats/fixtures/bls12381/circuit.wasm")
zk_add_test(circom_wasm_run SOURCES run_test.c LIBS zk_test_wasm LABELS threaded)

add_library(future_wasmtime SHARED future_wasmtime.c)
set_target_properties(future_wasmtime PROPERTIES OUTPUT_NAME wasmtime)
foreach(name carried alone)
    zk_add_test(circom_wasm_${name} SOURCES library_test.c LIBS zk_test_wasm zk_worker)
    add_dependencies(test_circom_wasm_${name} future_wasmtime)
    target_compile_definitions(test_circom_wasm_${name} PRIVATE
        FUTURE_WASMTIME="$<TARGET_FILE:future_wasmtime>" CARRIED=$<STREQUAL:${name},carried>)
endforeach()
set_target_properties(test_circom_wasm_alone PROPERTIES RUNTIME_OUTPUT_DIRECTORY alone)
