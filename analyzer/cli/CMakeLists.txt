flamewright_library(fw_cli PUBLIC fw_console fw_formats fw_query fw_report fw_store)
flamewright_program(flamewright SOURCES main.cpp LINKS fw_cli COMPONENT analyzer)
