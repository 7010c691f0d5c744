flamewright_library(fw_cli PUBLIC fw_flags fw_measure fw_render fw_report fw_suite EXCEPT huge_pages.cpp)
flamewright_program(flamewright SOURCES main.cpp LINKS fw_cli COMPONENT analyzer)
# The sanitizers bring their own operator new.
if(NOT FLAMEWRIGHT_SANITIZE)
  target_sources(flamewright PRIVATE huge_pages.cpp)
endif()

# Under these names the program stands in for Inferno's.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(name inferno-flamegraph inferno-collapse-perf inferno-diff-folded)
  file(CREATE_LINK flamewright ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} SYMBOLIC)
  install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name} TYPE BIN COMPONENT inferno)
endforeach()
