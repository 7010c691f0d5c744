find_package(nlohmann_json REQUIRED)
flamewright_library(fw_base
  PUBLIC fmt::fmt absl::flat_hash_map absl::flat_hash_set absl::strings nlohmann_json::nlohmann_json
         Threads::Threads
  PRIVATE absl::time)
target_compile_definitions(fw_base PRIVATE FLAMEWRIGHT_VERSION="${PROJECT_VERSION}")
