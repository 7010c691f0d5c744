flamewright_program(viewer-bench SOURCES main.cpp LINKS fw_gui_app PCH pch_qt_widgets)
target_compile_options(viewer-bench PRIVATE -O0)
set_target_properties(viewer-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
