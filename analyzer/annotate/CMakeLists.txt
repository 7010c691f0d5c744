pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
flamewright_library(fw_annotate PUBLIC fw_query PRIVATE fw_resolve PkgConfig::CAPSTONE)
# The reports need only this file, so the programs that never disassemble don't load Capstone.
set_source_files_properties(annotated_source.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
