cmake_minimum_required(VERSION 3.25)
project(cnr-agent VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -D_FORTIFY_SOURCE=2")
option(BUILD_TESTING "Build the tests and benchmarks" ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now)
add_compile_definitions(CNR_AGENT_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

# Little of these two is used, and loading all of each would cost resident memory.
set(Boost_USE_STATIC_LIBS ON)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS log)
find_package(Protobuf REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.88 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(RapidJSON REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.8)
pkg_check_modules(numa REQUIRED IMPORTED_TARGET numa)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# Each folder is a library of all its sources.
function(add_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} ${ARGN})
endfunction()

add_folder(topology PUBLIC fmt::fmt PRIVATE PkgConfig::hwloc PkgConfig::numa)
add_folder(kube PUBLIC topology PRIVATE CURL::libcurl OpenSSL::Crypto PkgConfig::yaml wire)
add_folder(cnr PUBLIC kube)
add_folder(reporters PUBLIC cnr PRIVATE PkgConfig::xxhash wire)
add_folder(estimator PUBLIC cnr)
add_folder(agent PUBLIC reporters estimator PRIVATE Boost::log PkgConfig::prometheus PkgConfig::systemd Threads::Threads)

# Generated code, which our warnings do not apply to.
add_library(wire STATIC)
protobuf_generate(TARGET wire PROTOS kube/kubelet/pod_resources.proto reporters/outside/plugins.proto)
target_include_directories(wire SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_compile_options(wire PRIVATE -w)
target_link_libraries(wire PUBLIC protobuf::libprotobuf-lite)

add_executable(cnr-agent agent/main.cc)
target_link_libraries(cnr-agent PRIVATE agent CLI11::CLI11)
target_link_options(cnr-agent PRIVATE LINKER:--export-dynamic-symbol=_gnutls_global_init_skip)

# Code is most of the agent's resident memory. Only what a query runs over and over is compiled for speed.
file(GLOB_RECURSE rarely_run topology/*.cc kube/*.cc cnr/*.cc reporters/*.cc estimator/*.cc agent/*.cc)
list(FILTER rarely_run EXCLUDE REGEX
     "/(admission/.*|packing/.*|format/.*|id_set|quantity|resources|pod|demand|filters|verdict|nearest)\\.cc$")
set_source_files_properties(${rarely_run} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

install(TARGETS cnr-agent)
install(FILES systemd/cnr-agent.service systemd/cnr-agent.socket DESTINATION lib/systemd/system)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME cnr-agent.conf)
install(FILES systemd/node-credential.conf packaging/config.yaml packaging/rbac.yaml packaging/chart/crd.yaml
        DESTINATION share/cnr-agent)
install(FILES packaging/cnr-agent.8 DESTINATION share/man/man8)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME cnr-agent)

if(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(tests/bench)
endif()
