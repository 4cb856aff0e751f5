file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(zk_pool STATIC ${sources})
target_link_libraries(zk_pool PUBLIC zk_proofs PkgConfig::curl PkgConfig::event PkgConfig::event_tls
                                     PkgConfig::http PkgConfig::postgres PkgConfig::sqlite PkgConfig::ssl)
