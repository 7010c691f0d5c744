# Outside the library, since the linker may take any of its objects for a template that they hold. The
# recorder would then load libcurl, and thirty libraries with it, at every start.
set(agent_sources agent.cpp config_file.cpp)
set(tune_sources tune.cpp)

flamewright_library(fw_collector_cli
  PUBLIC fw_console fw_capture
  PRIVATE fw_formats fw_render fw_report
  EXCEPT ${agent_sources} ${tune_sources})
flamewright_program(flamewright-record SOURCES record_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-doctor SOURCES doctor_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-agent SOURCES agent_main.cpp ${agent_sources}
  LINKS fw_collector_cli fw_agent fw_settings COMPONENT recorder)
flamewright_program(flamewright-tune SOURCES tune_main.cpp ${tune_sources}
  LINKS fw_collector_cli fw_experiment COMPONENT recorder)
