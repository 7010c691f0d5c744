# What is installed beside the programs: man pages, completions and the agent's service.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_property(programs GLOBAL PROPERTY FLAMEWRIGHT_INSTALLED_PROGRAMS)
file(GLOB generator CONFIGURE_DEPENDS manuals/*.py)
set(manuals ${CMAKE_CURRENT_BINARY_DIR}/manuals)

foreach(program ${programs})
  get_target_property(component ${program} FLAMEWRIGHT_COMPONENT)
  list(APPEND components ${component})
  list(APPEND arguments ${component}=$<TARGET_FILE:${program}>)
endforeach()
list(REMOVE_DUPLICATES components)

add_custom_command(OUTPUT ${manuals}.stamp
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manuals}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manuals/generate.py
          ${manuals} ${PROJECT_VERSION} ${arguments}
  COMMAND ${CMAKE_COMMAND} -E touch ${manuals}.stamp
  DEPENDS ${programs} ${generator}
  COMMENT "Writing man pages and completions")
# Made now, or `sudo cmake --install` would leave one that the next install as a user cannot write.
file(TOUCH ${PROJECT_BINARY_DIR}/install_manifest.txt)

add_custom_target(manuals ALL DEPENDS ${manuals}.stamp)
foreach(component ${components})
  install(DIRECTORY ${manuals}/${component}/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR} COMPONENT ${component})
endforeach()

if(FLAMEWRIGHT_COLLECTOR)
  install(FILES flamewright-agent.service DESTINATION lib/systemd/system COMPONENT recorder)
  install(FILES agent.toml sys-admin.conf DESTINATION share/flamewright COMPONENT recorder)
endif()

# For scripts/dist.sh.
add_executable(launcher launcher.c)
target_compile_definitions(launcher PRIVATE _GNU_SOURCE)
target_link_options(launcher PRIVATE -static)
set_target_properties(launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} UNITY_BUILD OFF
                      EXCLUDE_FROM_ALL ON)

include(debian/Packages.cmake)
