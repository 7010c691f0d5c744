flamewright_library(fw_model PUBLIC fw_base)
