flamewright_library(fw_resolve PUBLIC fw_model)
