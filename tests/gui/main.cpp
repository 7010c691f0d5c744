#include <gtest/gtest.h>

#include <QApplication>

#include "tests/support/environment.hpp"

int main(int argc, char** argv) {
  // Qt's file dialogs keep settings of their own.
  const flamewright::test::ScratchDir home;
  for (const char* variable : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"})
    qputenv(variable, home.path().c_str());
  qputenv("QT_QPA_PLATFORM", "offscreen");
  testing::InitGoogleTest(&argc, argv);
  const QApplication application(argc, argv);
  return RUN_ALL_TESTS();
}
