flamewright_library(fw_collector_cli PUBLIC fw_console fw_capture PRIVATE fw_formats fw_render fw_report)
flamewright_program(flamewright-record SOURCES record_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-doctor SOURCES doctor_main.cpp LINKS fw_collector_cli COMPONENT recorder)
