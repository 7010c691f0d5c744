flamewright_library(fw_store PUBLIC fw_formats fw_query PRIVATE absl::time)
