# Without the kernels, which take long to build and which no parser calls.
add_library(fuzzed STATIC EXCLUDE_FROM_ALL ${sources} no_kernels.c support.c)
target_link_libraries(fuzzed PUBLIC tessera_options tessera_dependencies)
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer-no-link -Wno-pass-failed)

foreach(parser expression problem mesh)
  add_executable(fuzz_${parser} ${parser}.c)
  target_link_libraries(fuzz_${parser} PRIVATE fuzzed -fsanitize=fuzzer)
endforeach()
