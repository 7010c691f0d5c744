find_package(tomlplusplus REQUIRED)
flamewright_library(fw_settings PUBLIC fw_base tomlplusplus::tomlplusplus)
