find_package(Boost REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# RE2's pkg-config file would set an older C++ standard.
set_property(TARGET PkgConfig::RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
flamewright_library(fw_diff PUBLIC fw_query PRIVATE Boost::headers PkgConfig::RE2)
set_source_files_properties(statistics.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
