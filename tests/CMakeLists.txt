find_package(GTest REQUIRED)
include(GoogleTest)

# Tests are not optimised: GoogleTest's macros take five times as long to compile when they are.
flamewright_precompiled_headers(pch_tests
  HEADERS ${FLAMEWRIGHT_COMMON_HEADERS} <gtest/gtest.h> <gmock/gmock.h>
  LINKS fmt::fmt GTest::gmock OPTIONS -O0)

# flamewright_test(NAME LINKS target... [PCH name] [MAIN target]): one GoogleTest program from this folder's *_test.cpp.
function(flamewright_test name)
  cmake_parse_arguments(ARG "" "PCH;MAIN" "LINKS" ${ARGN})
  if(NOT ARG_PCH)
    set(ARG_PCH pch_tests)
  endif()
  if(NOT ARG_MAIN)
    set(ARG_MAIN GTest::gtest_main)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  flamewright_export_headers(${name} PRIVATE)
  target_link_libraries(${name} PRIVATE ${ARG_LINKS} test_support ${ARG_MAIN})
  target_compile_options(${name} PRIVATE -O0)
  flamewright_use_precompiled(${name} ${ARG_PCH})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(support)
add_subdirectory(analyzer)
add_subdirectory(fuzz)
if(FLAMEWRIGHT_COLLECTOR)
  add_subdirectory(collector)
endif()
if(FLAMEWRIGHT_SERVER)
  add_subdirectory(target-server)
endif()
if(FLAMEWRIGHT_GUI)
  add_subdirectory(gui)
endif()
