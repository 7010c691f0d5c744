# One Debian package for each component.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME flamewright)
set(CPACK_PACKAGE_CONTACT "The Flamewright authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Strip.cmake)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# flamewright_package(COMPONENT NAME DESCRIPTION [DEPENDS list] [RECOMMENDS list] [SUGGESTS list])
macro(flamewright_package component name description)
  cmake_parse_arguments(ARG "" "DEPENDS;RECOMMENDS;SUGGESTS" "" ${ARGN})
  string(TOUPPER ${component} upper)
  list(APPEND CPACK_COMPONENTS_ALL ${component})
  set(CPACK_DEBIAN_${upper}_PACKAGE_NAME ${name})
  set(CPACK_DEBIAN_${upper}_DESCRIPTION "${description}")
  foreach(relation DEPENDS RECOMMENDS SUGGESTS)
    set(CPACK_DEBIAN_${upper}_PACKAGE_${relation} "${ARG_${relation}}")
  endforeach()
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/${name}
          RENAME copyright COMPONENT ${component})
endmacro()

set(analyzer "flamewright (= ${PROJECT_VERSION})")
flamewright_package(analyzer flamewright
  "The flamewright command, which reads, draws, compares and advises on profiles."
  SUGGESTS "flamewright-recorder, flamewright-viewer")
flamewright_package(inferno flamewright-inferno
  "Links to flamewright under the names of Inferno's programs."
  DEPENDS ${analyzer})
if(FLAMEWRIGHT_COLLECTOR OR FLAMEWRIGHT_SERVER)
  flamewright_package(recorder flamewright-recorder
    "The recorder, the agent, the tuning lab, and a server to try them on."
    DEPENDS ${analyzer} RECOMMENDS "ca-certificates, ethtool, iproute2, nftables")
  set(CPACK_DEBIAN_RECORDER_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/postinst ${CMAKE_CURRENT_LIST_DIR}/prerm)
endif()
if(TARGET flamewright-gui)
  flamewright_package(viewer flamewright-viewer
    "The desktop viewer for profiles and diffs."
    DEPENDS "${analyzer}, qt6-qpa-plugins" RECOMMENDS qt6-wayland)
endif()

include(CPack)
