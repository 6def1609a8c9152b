# A room is a folder whose sources make one library. It is named after its path: estimator/fit is `estimator-fit`.
#
#   add_room(FOLDER [PURE] [FAST] [USES room...] [LINKS library...])
#
# USES   The rooms that it may call, with all that those may call.
# LINKS  The outside libraries that its own sources call.
# PURE   It needs no network, hardware or event loop. It may use only pure rooms, and link only PURE_LIBRARIES.
# FAST   A query runs it over and over, so it is compiled for speed. The rest is compiled for size, because code is most
#        of the agent's resident memory.

set(PURE_LIBRARIES fmt::fmt PkgConfig::yaml)

# Reading these takes a quarter of the build, so it is done once for each way of optimising.
set(COMMON_HEADERS <algorithm> <array> <chrono> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <span>
                   <string> <vector> <fmt/format.h> <rapidjson/document.h>)
if(NOT BUILD_BY_FOLDER OR SANITIZE)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
file(CONFIGURE OUTPUT rooms/nothing.cc CONTENT "")
foreach(name headers-for-speed headers-for-size)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/rooms/nothing.cc)
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE ${COMMON_HEADERS})
endforeach()
target_compile_options(headers-for-size PRIVATE $<$<CONFIG:Release>:-Os>)

function(add_room folder)
  cmake_parse_arguments(PARSE_ARGV 1 room "PURE;FAST" "" "USES;LINKS")
  string(REPLACE "/" "-" name ${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${room_USES} fmt::fmt PRIVATE ${room_LINKS})
  set_target_properties(${name} PROPERTIES PURE ${room_PURE})
  set_property(GLOBAL APPEND PROPERTY ROOMS ${name})
  compile_by_folder(${name})
  if(room_FAST)
    target_precompile_headers(${name} REUSE_FROM headers-for-speed)
  else()
    target_precompile_headers(${name} REUSE_FROM headers-for-size)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  if(room_PURE)
    require_pure(${name} "${room_USES}" "${room_LINKS}")
  endif()
  link_alone(${name})
endfunction()

# Most of a file's compile time goes into its headers, so each folder is compiled as one file. Names in anonymous
# namespaces must therefore differ within a folder.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${BUILD_BY_FOLDER} UNITY_BUILD_MODE GROUP)
  # GCC takes an included source file for a header, and warns of the anonymous namespaces in it.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

function(require_pure name rooms libraries)
  foreach(room IN LISTS rooms)
    get_target_property(pure ${room} PURE)
    if(NOT pure)
      message(FATAL_ERROR "${name} is pure, so it cannot use ${room}, which is not")
    endif()
  endforeach()
  foreach(library IN LISTS libraries)
    if(NOT library IN_LIST PURE_LIBRARIES)
      message(FATAL_ERROR "${name} is pure, so it cannot link ${library}")
    endif()
  endforeach()
endfunction()

# In the whole program, a room could call what it has not declared, since some other room brings it along. So the
# target `room-checks` links all of each room into an empty program, where such a call is an undefined reference.
add_custom_target(room-checks)
file(CONFIGURE OUTPUT rooms/main.cc CONTENT "int main() {}\n")
add_library(empty-main OBJECT ${PROJECT_BINARY_DIR}/rooms/main.cc)

function(link_alone name)
  add_executable(${name}-alone EXCLUDE_FROM_ALL $<TARGET_OBJECTS:empty-main> $<TARGET_OBJECTS:${name}>)
  target_link_libraries(${name}-alone PRIVATE ${name})
  target_link_options(${name}-alone PRIVATE LINKER:--no-gc-sections,--strip-all)
  set_target_properties(${name}-alone PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/rooms)
  add_dependencies(room-checks ${name}-alone)
endfunction()
