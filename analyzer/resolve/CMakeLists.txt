pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(SECTION_CODECS REQUIRED IMPORTED_TARGET libdeflate liblzma libzstd)
find_library(IBERTY_LIBRARY iberty REQUIRED)
# Only the remote unwinder: linking libunwind itself would replace the runtime behind C++ exceptions.
find_library(REMOTE_UNWIND_LIBRARY unwind-generic REQUIRED)

flamewright_library(fw_resolve
  PUBLIC fw_model
  PRIVATE PkgConfig::ELFUTILS PkgConfig::SECTION_CODECS ${IBERTY_LIBRARY} ${REMOTE_UNWIND_LIBRARY}
          ${CMAKE_DL_LIBS})
# libiberty's header declares C library functions anew.
set_source_files_properties(symbols/demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
