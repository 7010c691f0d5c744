# Preloaded into a command for --mode heap. It is C, so that it brings no other library with it.
set(CMAKE_UNITY_BUILD OFF)
add_library(flamewright-heap MODULE allocator.c)
target_include_directories(flamewright-heap PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(flamewright-heap PRIVATE _GNU_SOURCE)
target_compile_options(flamewright-heap PRIVATE -O2 -fno-builtin -ftls-model=initial-exec)
# Lazy binding could allocate.
target_link_options(flamewright-heap PRIVATE LINKER:-z,now)
# Before glibc 2.34, dlsym is in this library.
target_link_libraries(flamewright-heap PRIVATE -Wl,--push-state,--no-as-needed,-l:libdl.so.2,--pop-state)
set_target_properties(flamewright-heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flamewright)
install(TARGETS flamewright-heap LIBRARY DESTINATION lib/flamewright COMPONENT recorder)
