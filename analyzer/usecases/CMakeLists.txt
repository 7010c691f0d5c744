flamewright_library(fw_usecases PUBLIC fw_diff fw_store PRIVATE fw_resolve)
