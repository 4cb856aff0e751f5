# System libraries. A missing one stops the build with the package to install.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
    message(FATAL_ERROR "pkg-config was not found. On Debian or Ubuntu: apt-get install pkg-config")
endif()

# Makes the target PkgConfig::<name> from the pkg-config modules that follow the package name.
function(zk_require name debian_package)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${ARGN})
    if(NOT ${name}_FOUND)
        message(FATAL_ERROR "${ARGN} was not found. On Debian or Ubuntu: apt-get install ${debian_package}")
    endif()
endfunction()

zk_require(crypto libssl-dev libcrypto>=1.1.1)
zk_require(curl libcurl4-openssl-dev libcurl)
zk_require(event libevent-dev libevent>=2.1 libevent_pthreads)
zk_require(json libjson-c-dev json-c>=0.15)
zk_require(yaml libyaml-dev yaml-0.1)
if(ZKRIG_TESTS)
    zk_require(check check check>=0.13)
endif()
