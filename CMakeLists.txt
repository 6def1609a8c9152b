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
option(BUILD_BY_FOLDER "Compile each folder as one file, which is faster from scratch" ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed,-z,relro,-z,now)
# The table of relocations is read whole at each start, and stays resident. Packed, it is far smaller.
include(CheckLinkerFlag)
check_linker_flag(CXX LINKER:--fatal-warnings,-z,pack-relative-relocs CAN_PACK_RELOCATIONS)
if(CAN_PACK_RELOCATIONS)
  add_link_options(LINKER:-z,pack-relative-relocs)
endif()
add_compile_definitions(CNR_AGENT_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})

# Little of these is used, and loading all of each would cost resident memory.
set(Boost_USE_STATIC_LIBS ON)
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS log url)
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

# Generated code, which our warnings do not apply to.
function(add_messages name proto)
  add_library(${name} STATIC)
  protobuf_generate(TARGET ${name} PROTOS ${proto})
  target_include_directories(${name} SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
  target_compile_options(${name} PRIVATE -w)
  target_link_libraries(${name} PUBLIC protobuf::libprotobuf-lite)
endfunction()
add_messages(kubelet-messages kube/kubelet/wire/pod_resources.proto)
add_messages(plugin-messages reporters/outside/plugins.proto)

include(cmake/rooms.cmake)

add_room(base PURE)
add_room(base/format PURE FAST USES base LINKS PkgConfig::yaml)

add_room(io USES base LINKS Threads::Threads)
add_room(io/http FAST USES io base-format LINKS CURL::libcurl Boost::url)

add_room(topology PURE FAST USES base)
add_room(topology/probe USES topology LINKS PkgConfig::hwloc PkgConfig::numa)

add_room(kube/objects PURE FAST USES topology base-format)
add_room(kube/kubelet PURE USES kube-objects)
add_room(kube/kubelet/wire USES kube-kubelet LINKS kubelet-messages)
add_room(kube/client USES kube-objects io-http LINKS OpenSSL::Crypto)

add_room(snapshot PURE USES kube-kubelet)
add_room(snapshot/format PURE USES snapshot)

add_room(sources/kubelet USES kube-kubelet-wire kube-client)
add_room(sources USES sources-kubelet snapshot topology-probe)

add_room(cnr PURE USES kube-objects)
add_room(cnr/upload USES cnr snapshot kube-client LINKS PkgConfig::xxhash)

add_room(reporters/builtin PURE USES cnr snapshot)
add_room(reporters PURE USES reporters-builtin)
add_room(reporters/usage USES reporters io topology-probe)
add_room(reporters/outside USES reporters io-http LINKS plugin-messages)
add_room(reporters/live USES reporters-usage reporters-outside)

add_room(estimator/manifests PURE USES kube-objects)
add_room(estimator/admission PURE FAST USES topology)
add_room(estimator/node PURE USES estimator-admission snapshot cnr)
add_room(estimator/judge PURE FAST USES estimator-node)
add_room(estimator/fit PURE USES estimator-judge estimator-manifests)
add_room(estimator/templates PURE USES estimator-node estimator-manifests snapshot-format)
add_room(estimator/templates/gce PURE USES estimator-templates)
add_room(estimator/packing PURE FAST USES estimator-fit estimator-templates LINKS Boost::headers)

add_room(agent/api USES estimator-packing reporters cnr-upload LINKS PkgConfig::prometheus)
add_room(agent USES agent-api reporters-live sources LINKS Boost::log PkgConfig::systemd)

add_room(cli/text PURE USES estimator-packing)
add_room(cli USES agent LINKS CLI11::CLI11)
add_room(cli/commands USES cli cli-text estimator-templates-gce)

add_executable(cnr-agent cli/main.cc)
target_link_libraries(cnr-agent PRIVATE cli-commands)
target_compile_options(cnr-agent PRIVATE $<$<CONFIG:Release>:-Os>)
target_link_options(cnr-agent PRIVATE LINKER:--export-dynamic-symbol=_gnutls_global_init_skip)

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
