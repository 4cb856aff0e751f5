# What `cmake --install` adds to the programs and libraries, which their own folders install.

# The program writes its own manual page and completions, from its table of settings.
if(NOT CMAKE_CROSSCOMPILING AND NOT ZKRIG_SANITIZE)
    set(help ${PROJECT_BINARY_DIR}/help)
    file(MAKE_DIRECTORY ${help})
    add_custom_command(OUTPUT ${help}/zkrig.1 ${help}/zkrig.bash
        COMMAND zkrig --man > ${help}/zkrig.1
        COMMAND zkrig --bash-completion > ${help}/zkrig.bash
        DEPENDS zkrig VERBATIM)
    add_custom_target(help_pages ALL DEPENDS ${help}/zkrig.1 ${help}/zkrig.bash)
    install(FILES ${help}/zkrig.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES ${help}/zkrig.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME zkrig)
endif()

# systemd looks in lib/, whatever the system calls its folder of libraries.
install(DIRECTORY configs/systemd/ DESTINATION lib/systemd/system)

# The scripts put wasmtime in the build folder. The program looks for it in lib/, as systemd does.
install(FILES ${PROJECT_BINARY_DIR}/lib/zkrig/libwasmtime.so DESTINATION lib/zkrig OPTIONAL)
install(FILES ${PROJECT_BINARY_DIR}/wasmtime-LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}/carried/wasmtime
    RENAME LICENSE OPTIONAL)

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Minimal systems leave out share/doc, so what users copy or build on goes beside it.
set(data ${CMAKE_INSTALL_DATADIR}/zkrig)
set(leftovers PATTERN target EXCLUDE PATTERN Cargo.lock EXCLUDE)
install(DIRECTORY configs examples DESTINATION ${data} ${leftovers})
install(DIRECTORY lib/go lib/rust DESTINATION ${data}/lib ${leftovers})
install(DIRECTORY lib/halo2 lib/boojum DESTINATION ${data}/lib OPTIONAL)
