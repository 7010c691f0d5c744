flamewright_library(fw_routes PUBLIC fw_http fw_reactor)
