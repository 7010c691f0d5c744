find_package(ZLIB REQUIRED)
find_package(simdjson REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(Boost REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libdeflate libzstd)
flamewright_library(fw_formats
  PUBLIC fw_model
  PRIVATE fw_resolve ZLIB::ZLIB PkgConfig::COMPRESSION PkgConfig::RE2 simdjson::simdjson LibXml2::LibXml2 Boost::headers)

# svgpp takes as long to compile as all the rest, and twice that when optimised. libxml2 does the hot work.
set_source_files_properties(svg/rectangles.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-O0;-g0")
