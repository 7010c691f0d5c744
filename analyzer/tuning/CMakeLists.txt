flamewright_library(fw_tuning PUBLIC fw_base)
