# The trees of `./dev sanitize` and `./dev fuzz`, which Clang builds with the sanitizers that SANITIZE lists.

get_property(rooms GLOBAL PROPERTY ROOMS)
set(targets ${rooms} unit-tests)

if(SANITIZE MATCHES address)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
  add_executable(fuzz ${fuzz_sources})
  target_link_libraries(fuzz PRIVATE reporters-outside kube-kubelet-wire estimator-packing estimator-templates-gce
                                     extender-state fleet-vacancy
                                     kubelet-messages plugin-messages -fsanitize=fuzzer)
  compile_by_folder(fuzz)
  list(APPEND targets fuzz)
endif()

foreach(target IN LISTS targets ITEMS kubelet-messages plugin-messages cnr-agent)
  # Clang rejects a template in RapidJSON 1.1.0 that nothing uses, unless it delays parsing. Warnings are GCC's job.
  target_compile_options(${target} PRIVATE -fsanitize=${SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                                           -fdelayed-template-parsing -w -g1)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${target} PRIVATE -fsanitize=${SANITIZE})
endforeach()

if(SANITIZE MATCHES address)
  # The parsers are in these. They run many times faster when optimised, and tell the fuzzer what it has reached.
  list(FILTER rooms EXCLUDE REGEX "^(agent|cli)")
  foreach(target IN LISTS rooms)
    target_compile_options(${target} PRIVATE -O1 -fsanitize=fuzzer-no-link)
  endforeach()
  target_compile_options(base-format PRIVATE -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unsanitized.txt)
endif()
