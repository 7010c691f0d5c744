flamewright_library(fw_trend PUBLIC fw_diff)
