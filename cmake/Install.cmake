# What `cmake --install` and `cpack` deliver. The installed tree can be moved as a whole.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/staging)
file(MAKE_DIRECTORY ${staging})

# The program finds its library beside itself, and both find MPI and HDF5 where they were built.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET takt_program APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(takt takt_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS takt_program)
install(TARGETS takt EXPORT TaktTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/takt TYPE INCLUDE)
install(DIRECTORY tutorial DESTINATION ${CMAKE_INSTALL_DATADIR}/takt)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Takt)
write_basic_package_version_file(${staging}/TaktConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT TaktTargets NAMESPACE Takt:: DESTINATION ${package_folder})
install(FILES cmake/TaktConfig.cmake ${staging}/TaktConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
list(JOIN mpi_cflags " " mpi_cflags)
list(JOIN MPI_C_LIBRARIES " " mpi_libs)
configure_file(cmake/takt.pc.in ${staging}/takt.pc @ONLY)
install(FILES ${staging}/takt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

function(install_link link target)
  get_filename_component(folder ${link} DIRECTORY)
  get_filename_component(name ${link} NAME)
  get_filename_component(from ${folder} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  get_filename_component(to ${target} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH way ${from} ${to})
  file(CREATE_LINK ${way} ${staging}/${name} SYMBOLIC)
  install(FILES ${staging}/${name} DESTINATION ${folder})
endfunction()

set(jobs ${CMAKE_INSTALL_DATADIR}/takt/jobs)
install(PROGRAMS jobs/submit jobs/sweep DESTINATION ${jobs})
install(FILES jobs/mpi-defaults.sh jobs/site.sh DESTINATION ${jobs})
install(DIRECTORY jobs/machines jobs/slurm jobs/studies jobs/sweeps DESTINATION ${jobs}
        PATTERN __pycache__ EXCLUDE PATTERN runs EXCLUDE)
install_link(${jobs}/takt ${CMAKE_INSTALL_BINDIR}/takt)
install_link(${CMAKE_INSTALL_BINDIR}/takt-submit ${jobs}/submit)
install_link(${CMAKE_INSTALL_BINDIR}/takt-sweep ${jobs}/sweep)

# Laid out as the source is, so that the manual's links hold.
set(manual ${CMAKE_INSTALL_DATADIR}/doc/takt)
install(DIRECTORY docs DESTINATION ${manual})
install(FILES README.md CHANGELOG.md DESTINATION ${manual})
install(FILES analysis/figure.ipynb DESTINATION ${manual}/analysis)
install_link(${manual}/include ${CMAKE_INSTALL_INCLUDEDIR})
install_link(${manual}/tutorial ${CMAKE_INSTALL_DATADIR}/takt/tutorial)

# At install time, so that a plain build never has to start MPI.
install(CODE "set(program [[$<TARGET_FILE:takt_program>]])
              set(page [[${staging}/takt.1]])
              include([[${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake]])")
install(FILES ${staging}/takt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME takt)
set(CPACK_PACKAGE_VENDOR "The Takt project")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "/runs/" "cache_*/")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, python3 (>= 3.11) | python3-tomli")
include(CPack)
