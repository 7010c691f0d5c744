pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
# RE2's pkg-config file would set an older C++ standard.
set_property(TARGET PkgConfig::RE2 PROPERTY INTERFACE_COMPILE_OPTIONS "")

flamewright_add_directories()
