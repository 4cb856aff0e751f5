# Build options, and the compiler flags that every target shares.
option(ZKRIG_TESTS "Build the tests (needs Check)" OFF)
option(ZKRIG_WERROR "Treat warnings as errors" OFF)
set(ZKRIG_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 ZK_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wstrict-prototypes -Wmissing-prototypes)

if(ZKRIG_WERROR)
    add_compile_options(-Werror)
endif()

if(ZKRIG_SANITIZE)
    set(CMAKE_C_FLAGS_RELEASE "-O1 -g1")
    add_compile_definitions(ZK_SANITIZED ZK_COMPACT_CODE)
    add_compile_options(-fsanitize=${ZKRIG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${ZKRIG_SANITIZE})
endif()

# Field arithmetic that is fully instrumented runs 10 to 30 times slower, and tests spend their time there.
# ThreadSanitizer leaves these sources alone: it still sees the code that hands them their buffers. Under
# AddressSanitizer, the UNROLLED kind loses only the checks that would keep its locals in memory, and the
# COMPACT kind loses none.
function(zk_arithmetic_sources kind)
    if(ZKRIG_SANITIZE MATCHES thread)
        set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread -O2)
    endif()
    if(ZKRIG_SANITIZE AND kind STREQUAL UNROLLED)
        set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O2 -UZK_COMPACT_CODE
            -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size)
    endif()
endfunction()
