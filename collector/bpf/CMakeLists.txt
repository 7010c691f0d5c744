# The BPF programs, as a skeleton header that holds their bytecode.
find_program(BPF_CLANG NAMES clang-19 clang REQUIRED)
# Ubuntu's /usr/sbin/bpftool is a wrapper that works only with the running kernel's package. Any version will do.
file(GLOB kernel_tools /usr/lib/linux-tools/*)
find_program(BPFTOOL bpftool HINTS ${kernel_tools} PATHS /usr/sbin /sbin REQUIRED)
pkg_check_modules(LIBBPF REQUIRED IMPORTED_TARGET libbpf>=1.1)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h ${PROJECT_SOURCE_DIR}/analyzer/runtimes/*.h
     ${PROJECT_SOURCE_DIR}/analyzer/recorder/*.h)
set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/generated/sampler.skel.h)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${skeleton}
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror>
          -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
          -D__${CMAKE_SYSTEM_PROCESSOR}__ -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          -I ${PROJECT_SOURCE_DIR} $<$<BOOL:${FLAMEWRIGHT_RUNTIMES}>:-DFLAMEWRIGHT_RUNTIMES>
          -c ${CMAKE_CURRENT_SOURCE_DIR}/sampler.bpf.c -o with_dwarf.o
  COMMAND ${BPFTOOL} gen object sampler.o with_dwarf.o
  COMMAND ${BPFTOOL} gen skeleton sampler.o name sampler_bpf > ${skeleton}
  DEPENDS sampler.bpf.c ${headers}
  COMMAND_EXPAND_LISTS
  COMMENT "Compiling the BPF programs")

add_library(fw_bpf INTERFACE ${skeleton})
flamewright_export_headers(fw_bpf INTERFACE)
target_include_directories(fw_bpf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(fw_bpf INTERFACE PkgConfig::LIBBPF)
