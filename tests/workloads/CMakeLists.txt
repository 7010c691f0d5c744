# Small programs whose profiles are known, built without frame pointers into build/workloads.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/workloads)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/workloads)
set(CMAKE_UNITY_BUILD OFF)
# Tests profile these as they are written, whatever the preset.
set_directory_properties(PROPERTIES LINK_OPTIONS LINKER:--build-id COMPILE_OPTIONS "")
add_compile_options(-O2 -g -Wall -Wextra -fomit-frame-pointer -fno-optimize-sibling-calls)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_custom_target(workloads)

# workload(NAME SOURCE [FLAG...]): the flags go to both the compiler and the linker.
function(workload name source)
  add_executable(workload_${name} ${source})
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(workload_${name} PRIVATE ${ARGN})
  target_link_options(workload_${name} PRIVATE ${ARGN})
  add_dependencies(workloads workload_${name})
endfunction()

foreach(name children clocks events pingpong plugins ratio recursion signals threads waits)
  workload(${name} ${name}.c)
endforeach()
workload(inlined inlined.cpp)
workload(ratio-fixed ratio.c -no-pie)
workload(ratio-static ratio.c -static)
workload(ratio-lld ratio.c -fuse-ld=lld)
workload(ratio-fp ratio.c -fno-omit-frame-pointer)

foreach(name first second)
  add_library(workload_${name} MODULE plugin.c)
  set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(workload_${name} PRIVATE PLUGIN_WORK=${name}_plugin_work)
  add_dependencies(workloads workload_${name})
endforeach()
