flamewright_test(resolve_test LINKS fw_resolve)

# The programs whose stacks and symbols the tests know. They are built without frame pointers, as Debian's are.
set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(output ${PROJECT_BINARY_DIR}/test-bin/resolve)
set(flags -O2 -g -Wall -fomit-frame-pointer -fno-optimize-sibling-calls -pthread -Wl,--build-id)
find_program(LLD_PROGRAM ld.lld)
file(MAKE_DIRECTORY ${output})

function(resolve_test_program name source)
  add_custom_command(OUTPUT ${output}/${name} DEPENDS ${programs}/${source}
                     COMMAND ${CMAKE_C_COMPILER} ${flags} ${programs}/${source} -o ${output}/${name} ${ARGN})
  target_sources(resolve_test PRIVATE ${output}/${name})
endfunction()

resolve_test_program(stepper stepper.c -lunwind)
resolve_test_program(stepper-static stepper.c -static -Wl,--no-eh-frame-hdr -DWITHOUT_REFERENCE)
resolve_test_program(stepper-debug-frame stepper.c -no-pie -fno-asynchronous-unwind-tables -DWITHOUT_REFERENCE)
resolve_test_program(stepper-no-tables stepper.c -g0 -fno-asynchronous-unwind-tables -DWITHOUT_REFERENCE)
if(LLD_PROGRAM)
  resolve_test_program(stepper-lld stepper.c -fuse-ld=lld -DWITHOUT_REFERENCE)
endif()
resolve_test_program(libfirst.so library.c -shared -fPIC -DHIDDEN_NAME=first_hidden)
resolve_test_program(libsecond.so library.c -shared -fPIC -DHIDDEN_NAME=other_hidden)
