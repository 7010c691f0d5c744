flamewright_library(fw_load PUBLIC fw_http fw_reactor)
flamewright_program(flamewright-load SOURCES main.cpp LINKS fw_load COMPONENT recorder)
