add_library(runtime_replay STATIC replay/replay.cpp replay/transcript.cpp)
flamewright_export_headers(runtime_replay PUBLIC)
target_link_libraries(runtime_replay PUBLIC fw_runtimes)
target_compile_options(runtime_replay PRIVATE -O0)

find_package(ZLIB REQUIRED)
flamewright_test(runtimes_test LINKS runtime_replay ZLIB::ZLIB)

if(FLAMEWRIGHT_COLLECTOR)
  add_executable(transcriber transcriber/main.cpp)
  target_link_libraries(transcriber PRIVATE runtime_replay fw_capture)
  target_compile_options(transcriber PRIVATE -O0)
  set_target_properties(transcriber PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
endif()
