find_package(GTest REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE cli-commands kubelet-messages plugin-messages GTest::gmock_main)
compile_by_folder(unit-tests)
target_precompile_headers(unit-tests PRIVATE ${COMMON_HEADERS} <random> <gmock/gmock.h> <gtest/gtest.h>)
if(NOT SANITIZE)
  add_dependencies(unit-tests room-checks)
endif()
# Test bodies compile three times as fast without optimisation. The code under test keeps it.
target_compile_options(unit-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(unit-tests PRIVATE TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

if(SANITIZE)
  include(instrumented.cmake)
endif()
