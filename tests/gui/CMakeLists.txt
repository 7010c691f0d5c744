find_package(Qt6 REQUIRED COMPONENTS Test Widgets)
flamewright_precompiled_headers(pch_qt_tests
  HEADERS ${FLAMEWRIGHT_COMMON_HEADERS} <deque> <gmock/gmock.h> <QApplication> <QLabel> <QLineEdit> <QMainWindow>
          <QMenu> <QSettings> <QTableView> <QTest>
  LINKS fmt::fmt GTest::gmock Qt6::Test Qt6::Widgets OPTIONS -O0)
flamewright_test(gui_test LINKS fw_gui_app Qt6::Test PCH pch_qt_tests MAIN GTest::gtest)
set_target_properties(gui_test PROPERTIES UNITY_BUILD ON)

# The viewer looks for the recorder beside itself.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
file(CREATE_LINK ../bin/flamewright-record ${PROJECT_BINARY_DIR}/test-bin/flamewright-record SYMBOLIC)

add_subdirectory(bench)
