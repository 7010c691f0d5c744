flamewright_library(fw_report PUBLIC fw_query)
