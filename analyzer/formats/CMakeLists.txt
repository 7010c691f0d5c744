find_package(ZLIB REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(Boost REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libdeflate libzstd)
pkg_check_modules(RAPIDJSON REQUIRED RapidJSON)
flamewright_library(fw_formats
  PUBLIC fw_model
  PRIVATE fw_resolve ZLIB::ZLIB PkgConfig::COMPRESSION PkgConfig::RE2 LibXml2::LibXml2 Boost::headers)

# RapidJSON adds an offset to a null pointer before its first allocation.
set_source_files_properties(json/pack.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
# GCC warns about Boost.Spirit's own code.
set_source_files_properties(svg/lengths.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
