flamewright_library(fw_query PUBLIC fw_model PRIVATE PkgConfig::RE2)
