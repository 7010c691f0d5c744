# BCC's small static library: the shared one loads all of LLVM. GNU ld needs it before libbpf, which it calls.
find_library(BCC_BPF_LIBRARY libbcc_bpf.a REQUIRED)
pkg_check_modules(LIBELF REQUIRED IMPORTED_TARGET libelf)

flamewright_library(fw_capture
  PUBLIC fw_machine fw_recorder fw_resolve
  PRIVATE ${BCC_BPF_LIBRARY} fw_bpf fw_query fw_runtimes PkgConfig::LIBELF PkgConfig::RE2 absl::strings Threads::Threads)
