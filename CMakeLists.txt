cmake_minimum_required(VERSION 3.18)
project(Takt VERSION 0.3.4 LANGUAGES C
        DESCRIPTION "Cycle-by-cycle simulator of direct interconnection networks")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(TAKT_TESTS "Build the unit tests, which need cmocka" OFF)
option(TAKT_WERROR "Treat warnings as errors" OFF)
option(TAKT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TAKT_FUZZ "Build the fuzzers, which need clang and TAKT_SANITIZE" OFF)

find_package(MPI REQUIRED COMPONENTS C)
set(HDF5_PREFER_PARALLEL ON)
# Without QUIET, CMake gives up on h5pcc when the build folder has a space in its path.
find_package(HDF5 1.10.7 QUIET REQUIRED COMPONENTS C)
if(HDF5_VERSION VERSION_EQUAL 1.12.0)
  message(FATAL_ERROR "HDF5 1.12.0 cannot turn off file locking. Use another version from 1.10.7 on, "
          "by loading its module or setting HDF5_ROOT.")
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(CLP REQUIRED IMPORTED_TARGET clp)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(XXHASH REQUIRED libxxhash>=0.8)

execute_process(COMMAND git describe --always --dirty WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE takt_revision OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
# Configure again after a commit, so that traces name the right revision.
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .git/logs/HEAD)
endif()
file(CONFIGURE OUTPUT generated/build_facts.h CONTENT [[
#define TAKT_VERSION "@PROJECT_VERSION@"
#define TAKT_REVISION "@takt_revision@"
#define TAKT_COMPILER "@CMAKE_C_COMPILER_ID@ @CMAKE_C_COMPILER_VERSION@"
]] @ONLY)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
# Fused multiply-adds would round differently from one processor to the next.
add_compile_options(-ffp-contract=off)
# The library calls its own public functions directly.
add_compile_options(-fno-semantic-interposition)
if(TAKT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TAKT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
# GCC takes every batch array that a loop fills for uninitialised; clang-tidy checks that better.
# Clang objects to enumerators in arithmetic, which are how C names its constants.
set(takt_warnings -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    -Wvla $<$<C_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
    $<$<C_COMPILER_ID:Clang>:-Wno-enum-float-conversion> $<$<BOOL:${TAKT_WERROR}>:-Werror>)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c)

# The unit tests link these objects, since the library hides all but its public names.
add_library(takt_objects OBJECT ${library_sources})
if(TAKT_SANITIZE)
  target_sources(takt_objects PRIVATE tests/mpi_leaks.c)
  # With their checks, the kernels' many inlined variants would take minutes to optimise.
  file(GLOB kernels src/engine/waves/kernels_*.c src/engine/routers/sliced_*.c
                    src/engine/routers/channels.c src/engine/routers/switch.c
                    src/engine/routers/traversal.c)
  set(checks_as_calls $<$<C_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "-Og;${checks_as_calls}")
endif()
target_include_directories(takt_objects PUBLIC include src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_include_directories(takt_objects SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIRS})
target_compile_options(takt_objects PRIVATE ${takt_warnings})
target_link_libraries(takt_objects PUBLIC MPI::MPI_C ${HDF5_C_LIBRARIES} PkgConfig::JANSSON PkgConfig::CLP m)

add_library(takt SHARED)
add_library(Takt::takt ALIAS takt)
# The public structs change between releases, so a program must load the one that it was built for.
set_target_properties(takt PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(takt PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# In a C++ program, mpi.h would otherwise call for MPI's C++ library.
target_compile_definitions(takt INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(takt PUBLIC MPI::MPI_C PRIVATE takt_objects)
# GCC exports cloned functions although they are hidden, and a caller's own of the same name would
# replace them. A sanitized build has more to export.
if(NOT TAKT_SANITIZE)
  target_link_options(takt PRIVATE LINKER:-Bsymbolic-functions
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endif()

add_executable(takt_program ${program_sources})
set_target_properties(takt_program PROPERTIES OUTPUT_NAME takt)
target_compile_options(takt_program PRIVATE ${takt_warnings})
target_link_libraries(takt_program PRIVATE takt PkgConfig::POPT)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/Install.cmake)
endif()

if(TAKT_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
  # Only so that the linter has their compile commands. The tests build them once installed.
  add_subdirectory(tutorial EXCLUDE_FROM_ALL)
endif()
