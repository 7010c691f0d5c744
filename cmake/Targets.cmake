# Each source directory is one target, made of the files in it.

# Gives `target` a directory in which only its own headers can be found, as "top/directory/file.hpp".
# An include of a directory that a target does not link then fails to compile.
function(flamewright_export_headers target scope)
  file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  get_filename_component(parent ${root}/${directory} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${directory} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# flamewright_precompiled_headers(NAME HEADERS <header>... [LINKS target...] [OPTIONS flag...])
function(flamewright_precompiled_headers name)
  cmake_parse_arguments(ARG "" "" "HEADERS;LINKS;OPTIONS" ${ARGN})
  if(FLAMEWRIGHT_PRECOMPILE)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${name} PRIVATE ${ARG_LINKS})
    target_compile_options(${name} PRIVATE ${ARG_OPTIONS} -fpch-preprocess)
    target_precompile_headers(${name} PRIVATE ${ARG_HEADERS})
  endif()
endfunction()

set(FLAMEWRIGHT_COMMON_HEADERS
    <algorithm> <array> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <span>
    <string> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h> <absl/container/flat_hash_map.h>
    <absl/container/flat_hash_set.h>)
flamewright_precompiled_headers(pch_common HEADERS ${FLAMEWRIGHT_COMMON_HEADERS} LINKS fmt::fmt)

function(flamewright_use_precompiled target pch)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(FLAMEWRIGHT_PRECOMPILE)
    if(NOT pch)
      set(pch pch_common)
    endif()
    target_precompile_headers(${target} REUSE_FROM ${pch})
    target_compile_options(${target} PRIVATE -fpch-preprocess)
  endif()
endfunction()

# flamewright_library(NAME [PUBLIC target...] [PRIVATE target...] [PCH name] [EXCEPT file...])
# Every source below this directory, but for those named *main.cpp or after EXCEPT, which belong to programs.
function(flamewright_library name)
  cmake_parse_arguments(ARG "" "PCH" "PUBLIC;PRIVATE;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  list(FILTER sources EXCLUDE REGEX "[/_]main\\.cpp$")
  list(TRANSFORM ARG_EXCEPT PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${ARG_EXCEPT})
  add_library(${name} STATIC ${sources})
  flamewright_export_headers(${name} PUBLIC)
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  flamewright_use_precompiled(${name} "${ARG_PCH}")
endfunction()

# flamewright_program(NAME SOURCES file... LINKS target... [COMPONENT package] [PCH name])
# Installed when it names the package that it belongs to: analyzer, recorder or viewer.
function(flamewright_program name)
  cmake_parse_arguments(ARG "" "COMPONENT;PCH" "SOURCES;LINKS" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LINKS})
  flamewright_use_precompiled(${name} "${ARG_PCH}")
  if(ARG_COMPONENT)
    install(TARGETS ${name} COMPONENT ${ARG_COMPONENT})
    set_target_properties(${name} PROPERTIES FLAMEWRIGHT_COMPONENT ${ARG_COMPONENT})
    set_property(GLOBAL APPEND PROPERTY FLAMEWRIGHT_INSTALLED_PROGRAMS ${name})
  endif()
endfunction()

# flamewright_embed(TARGET FILE): `#include "FILE.inc"` in TARGET gives the file's text as a string literal.
function(flamewright_embed target file)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${file}.inc
       CONTENT "R\"embedded(@text@)embedded\"" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# Adds every directory below this one that has a CMakeLists.txt.
function(flamewright_add_directories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    get_filename_component(directory ${list} DIRECTORY)
    add_subdirectory(${directory})
  endforeach()
endfunction()
