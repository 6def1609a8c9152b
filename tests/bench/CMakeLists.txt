add_executable(scale-bench scale.cc)
target_link_libraries(scale-bench PRIVATE reporters-live cnr-upload estimator-packing)
# What it times is in the libraries.
target_compile_options(scale-bench PRIVATE -O0 -U_FORTIFY_SOURCE)

add_executable(extender-bench extender/main.cc)
target_link_libraries(extender-bench PRIVATE extender-state)
