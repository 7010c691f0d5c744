flamewright_library(fw_measure PUBLIC fw_diff PRIVATE fw_formats fw_resolve)
