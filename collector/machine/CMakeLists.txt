flamewright_library(fw_machine PUBLIC fw_model)
