pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources} $<TARGET_OBJECTS:takt_objects>)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC takt_objects PkgConfig::CMOCKA)

# A test that needs MPI lists its rank counts in a line such as "/* ranks: 1 3 */".
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  file(STRINGS ${source} rank_line REGEX "^/\\* ranks: ")
  string(REGEX MATCHALL "[0-9]+" rank_counts "${rank_line}")
  if(NOT rank_counts)
    add_test(NAME ${name} COMMAND ${name})
  endif()
  foreach(ranks ${rank_counts})
    add_test(NAME ${name}_on_${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}>)
    # Two copies of Open MPI can remove their shared temporary folder under each other.
    set_tests_properties(${name}_on_${ranks} PROPERTIES RESOURCE_LOCK mpi)
  endforeach()
endforeach()

target_link_options(test_matrix PRIVATE LINKER:--wrap=fopen)
target_link_options(test_allocations PRIVATE LINKER:--wrap=calloc)

# A locale with a decimal comma. Its test is skipped where the system cannot make one.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales})
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE ERROR_QUIET)
endif()
set_tests_properties(test_library_on_1 PROPERTIES ENVIRONMENT LOCPATH=${locales})

# The install tests build these programs. Here they only get a compile command, for clang-tidy.
file(GLOB consumer_sources ../install/consumer/*.c)
add_library(consumer_objects OBJECT EXCLUDE_FROM_ALL ${consumer_sources})
target_link_libraries(consumer_objects PRIVATE Takt::takt)
