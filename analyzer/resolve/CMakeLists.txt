pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(SECTION_CODECS REQUIRED IMPORTED_TARGET libdeflate liblzma libzstd)
find_library(IBERTY_LIBRARY iberty REQUIRED)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Only the remote unwinder: linking libunwind itself would replace the runtime behind C++ exceptions.
  find_library(REMOTE_UNWIND_LIBRARY unwind-generic REQUIRED)
else()
  set(left_out x86_64/libunwind_step.cpp)
endif()

flamewright_library(fw_resolve
  PUBLIC fw_model
  PRIVATE PkgConfig::ELFUTILS PkgConfig::SECTION_CODECS ${IBERTY_LIBRARY} ${REMOTE_UNWIND_LIBRARY}
          ${CMAKE_DL_LIBS}
  EXCEPT ${left_out})
# libiberty's header declares C library functions anew.
set_source_files_properties(symbols/demangle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
