find_package(Qt6 6.4 REQUIRED COMPONENTS Core Widgets SvgWidgets)

# Qt code takes twice as long to compile when optimised, and the heavy work is the analyzer's.
if(FLAMEWRIGHT_PRECOMPILE)
  add_compile_options(-O0)
endif()
flamewright_precompiled_headers(pch_qt_core
  HEADERS ${FLAMEWRIGHT_COMMON_HEADERS} <deque> <QAbstractItemModel> <QCoreApplication> <QThreadPool>
  LINKS fmt::fmt Qt6::Core)
flamewright_precompiled_headers(pch_qt_widgets
  HEADERS ${FLAMEWRIGHT_COMMON_HEADERS} <deque> <QAction> <QApplication> <QBoxLayout> <QComboBox> <QDialog>
          <QHeaderView> <QKeyEvent> <QLabel> <QLineEdit> <QMainWindow> <QMenu> <QPainter> <QPushButton>
          <QScrollBar> <QSettings> <QSplitter> <QTableView> <QToolButton>
  LINKS fmt::fmt Qt6::Widgets)

# Even with those, each file costs seconds before its first line, so one unit a directory is always quickest.
set(CMAKE_UNITY_BUILD ON)
flamewright_add_directories()
