pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
flamewright_library(fw_annotate PUBLIC fw_query PRIVATE fw_resolve PkgConfig::CAPSTONE)
