find_package(tomlplusplus REQUIRED)
flamewright_library(fw_collector_cli
  PUBLIC fw_console fw_capture
  PRIVATE fw_agent fw_experiment fw_formats fw_render fw_report tomlplusplus::tomlplusplus)
# In objects of their own, so that only the agent and the lab load libcurl.
set_source_files_properties(agent.cpp config_file.cpp tune.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
flamewright_program(flamewright-record SOURCES record_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-doctor SOURCES doctor_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-agent SOURCES agent_main.cpp LINKS fw_collector_cli COMPONENT recorder)
flamewright_program(flamewright-tune SOURCES tune_main.cpp LINKS fw_collector_cli COMPONENT recorder)
