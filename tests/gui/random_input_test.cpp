#include <QApplication>
#include <QDialog>
#include <QPointer>
#include <QThread>
#include <QTimer>
#include <QWheelEvent>
#include <QWindow>
#include <random>

#include "tests/gui/inputs.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

// Not Ctrl+Q or Ctrl+W, which would end the test.
constexpr const char* kRandomKeys =
    "Up Down Left Right Home End PgUp PgDown Return Space Tab Backtab Backspace Del Esc Menu "
    "Shift+Left Shift+Right Shift+Down Ctrl+Up Ctrl+End Alt+Left Alt+Right Ctrl+A Ctrl+C Ctrl+Shift+C "
    "Ctrl+V Ctrl+F Ctrl+Z Ctrl+Shift+Z Ctrl+Shift+Backspace Ctrl+B Ctrl+I Ctrl+M Ctrl+0 Ctrl+E Ctrl+D "
    "Ctrl+Tab Alt+I Alt+E Alt+G F2 F5 F8 F9 + - * ( \\ A C E P";

// Input goes to a window, and not to a widget, so that Qt routes it as it does a user's.
class RandomUser {
 public:
  RandomUser(MainWindow& window, unsigned seed) : window_(window), random_(seed) {
    // Some dialogs, and a scroll bar's menu, run an event loop of their own until they are closed.
    QObject::connect(&loop_ender_, &QTimer::timeout, [] {
      if (QThread::currentThread()->loopLevel() == 0) return;
      close_menus();
      close_dialog();
    });
    loop_ender_.start(20);
  }

  void act() {
    const int choice = below(20);
    if (choice < 10) {
      const QKeyCombination key = QKeySequence(keys_[below(static_cast<int>(keys_.size()))])[0];
      // Qt passes it on to an open menu, whose own window may be gone before the key is released.
      QTest::keyClick(window_.windowHandle(), key.key(), key.keyboardModifiers());
    } else if (choice < 19) {
      use_mouse(choice - 10);
    } else {
      window_.resize(300 + below(900), 200 + below(600));
    }
    // Input may also come while a view still waits for its data.
    if (below(3) > 0) Job::wait_for_all();
    QApplication::processEvents();
    if (close_dialog()) window_.activateWindow();
  }

  void return_to_window() {
    close_menus();
    Job::wait_for_all();
    window_.activateWindow();
    EXPECT_TRUE(QTest::qWaitForWindowActive(&window_, 60'000));
  }

 private:
  static void close_menus() {
    while (QWidget* menu = QApplication::activePopupWidget()) menu->close();
  }

  static bool close_dialog() {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (dialog != nullptr) dialog->reject();
    return dialog != nullptr;
  }

  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(std::max(count, 1))); }

  QWidget& target() const {
    QWidget* menu = QApplication::activePopupWidget();
    return menu != nullptr ? *menu : window_;
  }

  // In one of the widgets in sight, so that the small ones get their turn.
  QPoint somewhere() {
    QWidget& top = target();
    QList<QWidget*> widgets = top.findChildren<QWidget*>();
    widgets.removeIf([&](const QWidget* widget) { return !widget->isVisible() || widget->window() != &top; });
    QWidget* widget =
        widgets.empty() || below(3) == 0 ? &top : widgets[below(static_cast<int>(widgets.size()))];
    return widget->mapTo(&top, QPoint{below(widget->width()), below(widget->height())});
  }

  void use_mouse(int action) {
    constexpr std::array kModifiers{Qt::NoModifier, Qt::NoModifier, Qt::ControlModifier, Qt::ShiftModifier};
    const Qt::KeyboardModifier modifier = kModifiers.at(below(kModifiers.size()));
    const QPointer<QWindow> top = target().windowHandle();
    const QPoint point = somewhere();
    if (action < 4 || top != window_.windowHandle()) {
      QTest::mouseMove(top, point);
      if (top) QTest::mouseClick(top, Qt::LeftButton, modifier, point);
    } else if (action == 4) {
      QTest::mouseDClick(top, Qt::LeftButton, modifier, point);
    } else if (action == 5) {
      QTest::mouseClick(top, Qt::RightButton, modifier, point);
    } else if (action == 6) {
      QWheelEvent wheel(point, top->mapToGlobal(point), {}, {0, 120 * (below(9) - 4)}, Qt::NoButton, modifier,
                        Qt::NoScrollPhase, false);
      QApplication::sendEvent(top, &wheel);
    } else {
      const QPoint end = somewhere();
      QTest::mousePress(top, Qt::LeftButton, modifier, point);
      QTest::mouseMove(top, end);
      QTest::mouseRelease(top, Qt::LeftButton, modifier, end);
    }
  }

  MainWindow& window_;
  std::mt19937 random_;
  QStringList keys_ = QString(kRandomKeys).split(' ');
  QTimer loop_ender_;
};

class RandomInput : public Viewer, public ::testing::WithParamInterface<std::string> {
 protected:
  OpenRequest request() const {
    if (GetParam() == "timed") return {{write_phases(scratch)}};
    if (GetParam() == "store") return {{write_store(scratch, "store", 4000)}};
    if (GetParam() == "tuning") return {{write_tuning_results(scratch)}};
    if (GetParam() == "diff")
      return {{write_runs(scratch, "head", "app", true)}, {write_runs(scratch, "base", "app", false)}};
    return {{scratch.write("a.folded", kServerStacks)}};
  }
};

// --gtest_random_seed=N tries other input.
TEST_P(RandomInput, LeavesEveryViewWorking) {
  constexpr int kActionsInEachView = 40;
  const OpenRequest opened = request();
  const auto seed =
      static_cast<unsigned>(GTEST_FLAG_GET(random_seed) * 100) + static_cast<unsigned>(GetParam().back());
  RandomUser user(*window, seed);
  for (const std::string& view : Workspace::tab_names()) {
    open(opened);
    window->workspace().show_tab(view);
    window->workspace().current_page().setFocus();
    for (int action = 0; action < kActionsInEachView && window->isVisible(); ++action) user.act();
    window->show();  // the menu has Quit
    user.return_to_window();
  }
  window->resize(1100, 700);
  open_stacks();
  window->workspace().show_tab("functions");
  window->session().set_search({}, false);
  Job::wait_for_all();
  EXPECT_EQ(rows_of("Functions").size(), 7U);
}

INSTANTIATE_TEST_SUITE_P(Of, RandomInput, ::testing::Values("plain", "timed", "store", "diff", "tuning"),
                         [](const auto& input) { return input.param; });

TEST_F(Viewer, CopyingInATableWithNoCurrentRowDoesNothing) {
  open_stacks();
  press(Qt::Key_3, Qt::AltModifier);
  the<TableView>("Functions").setCurrentIndex({});
  press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(selected(), "nothing");
}

}  // namespace
}  // namespace flamewright::gui
