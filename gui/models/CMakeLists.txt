flamewright_library(fw_gui_models
  PUBLIC fw_advise fw_recorder fw_render fw_report fw_tuning fw_usecases Qt6::Core PCH pch_qt_core)
set_target_properties(fw_gui_models PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
