flamewright_library(fw_gui_app PUBLIC fw_flags fw_gui_widgets PCH pch_qt_widgets)
flamewright_program(flamewright-gui SOURCES main.cpp LINKS fw_gui_app COMPONENT viewer PCH pch_qt_widgets)

install(FILES flamewright.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications COMPONENT viewer)
install(FILES flamewright.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps COMPONENT viewer)
