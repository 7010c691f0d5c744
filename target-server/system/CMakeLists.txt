find_package(CLI11 REQUIRED)
flamewright_library(fw_target_system PUBLIC Threads::Threads PRIVATE CLI11::CLI11)
set_source_files_properties(flags.cpp PROPERTIES
  COMPILE_DEFINITIONS FLAMEWRIGHT_VERSION="${PROJECT_VERSION}"
  COMPILE_OPTIONS -O0  # CLI11 runs once, and takes three times as long to compile when optimised
  SKIP_PRECOMPILE_HEADERS ON)
