find_package(ZLIB REQUIRED)
pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libdeflate libzstd)
flamewright_library(fw_formats PUBLIC fw_model PRIVATE ZLIB::ZLIB PkgConfig::COMPRESSION)
