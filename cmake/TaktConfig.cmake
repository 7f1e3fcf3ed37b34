include(CMakeFindDependencyMacro)
# MPI::MPI_C exists only in a project that has C among its languages.
enable_language(C)
find_dependency(MPI COMPONENTS C)
include("${CMAKE_CURRENT_LIST_DIR}/TaktTargets.cmake")
