flamewright_library(fw_report PUBLIC fw_advise fw_query)
