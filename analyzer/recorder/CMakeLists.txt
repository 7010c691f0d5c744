flamewright_library(fw_recorder PUBLIC fw_base)
