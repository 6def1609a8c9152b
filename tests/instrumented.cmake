# The trees of `./dev sanitize` and `./dev fuzz`, which Clang builds with the sanitizers that SANITIZE lists.

get_property(rooms GLOBAL PROPERTY ROOMS)
set(folders ${rooms} unit-tests)

if(SANITIZE MATCHES address)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
  add_executable(fuzz ${fuzz_sources})
  target_link_libraries(fuzz PRIVATE reporters-outside kube-kubelet-wire estimator-packing estimator-templates-gce
                                     kubelet-messages plugin-messages -fsanitize=fuzzer)
  list(APPEND folders fuzz)
endif()

foreach(target IN LISTS folders ITEMS kubelet-messages plugin-messages cnr-agent)
  # Clang rejects a template in RapidJSON 1.1.0 that nothing uses, unless it delays parsing. Warnings are GCC's job.
  target_compile_options(${target} PRIVATE -fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                                           -fdelayed-template-parsing -w -g1)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${target} PRIVATE -fsanitize=${SANITIZE})
endforeach()

# Most of the time would go into the standard headers, so each folder is compiled as one file.
foreach(target IN LISTS folders)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endforeach()

if(SANITIZE MATCHES address)
  # The parsers are in these. They run many times faster when optimised, and tell the fuzzer what it has reached.
  list(FILTER rooms EXCLUDE REGEX "^(agent|cli)")
  foreach(target IN LISTS rooms)
    target_compile_options(${target} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  target_compile_options(base-format PRIVATE -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unsanitized.txt)
endif()
