flamewright_library(fw_render PUBLIC fw_query)
