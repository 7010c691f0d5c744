find_package(CLI11 REQUIRED)
flamewright_library(fw_console PUBLIC fw_base PRIVATE CLI11::CLI11)
