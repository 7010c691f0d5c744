flamewright_library(fw_gui_widgets PUBLIC fw_gui_models Qt6::Widgets PRIVATE Qt6::SvgWidgets PCH pch_qt_widgets)
