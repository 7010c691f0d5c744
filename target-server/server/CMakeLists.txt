flamewright_library(fw_server PUBLIC fw_routes)
flamewright_program(flamewright-server SOURCES main.cpp LINKS fw_server COMPONENT recorder)

# The same server with the request path compiled again. Its objects come first, so the linker takes nothing from
# the libraries that they stand in for.
file(GLOB request_path CONFIGURE_DEPENDS ../http/*.cpp ../routes/*.cpp)
function(add_server_build name)
  set(program flamewright-server-${name})
  add_executable(${program} main.cpp ${request_path})
  target_link_libraries(${program} PRIVATE fw_server)
  target_compile_options(${program} PRIVATE ${ARGN})
  target_compile_definitions(${program} PRIVATE FLAMEWRIGHT_REQUEST_PATH_BUILD="${name}")
  set_target_properties(${program} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_server_build(O0 -O0)
add_server_build(O3 -O3)
install(TARGETS flamewright-server-O0 flamewright-server-O3 COMPONENT recorder)
# Never installed: it would crash on an older processor than the builder's.
add_server_build(native -O3 -march=native)
