pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing)
flamewright_library(fw_reactor PUBLIC fw_target_system PRIVATE PkgConfig::liburing)
