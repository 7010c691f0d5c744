#pragma once

#include <gmock/gmock.h>

#include <QSettings>
#include <QTest>
#include <memory>

#include "gui/app/main_window.hpp"
#include "gui/widgets/flame_view.hpp"
#include "gui/widgets/table_view.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::gui {

using Texts = std::vector<std::string>;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr std::string_view kServerStacks =
    "main;parse;scan 10\nmain;parse 5\nmain;respond;write;tcp_sendmsg_[k] 60\nmain;respond;format;scan 25\n";

// A real window, used as its user would. Each action waits for the work that it starts.
class Viewer : public ::testing::Test {
 protected:
  Viewer() { restart(); }
  ~Viewer() override;

  // Closes the window and opens another, with the same settings.
  void restart();
  void open(const OpenRequest& request);
  void open_stacks(std::string_view folded = kServerStacks) { open({{scratch.write("a.folded", folded)}}); }

  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const QString& text);
  void click(QWidget* widget, QPoint point = {}, Qt::KeyboardModifiers modifiers = {});
  void click_tab(const QString& label);
  void click_frame(const std::string& name, Qt::KeyboardModifiers modifiers = {});
  void click_row(const QString& table, int row);
  // Opens a frame's context menu, and picks the entry.
  void pick_for_frame(const std::string& name, const QString& entry);
  void pick_in_menu(const QString& entry);
  void pick_in_file_menu(const QString& entry);
  // Types into the file dialog that is open.
  void answer_dialog(const std::string& path);

  template <class Widget>
  Widget* visible(const QString& name = {}) const {
    for (QWidget* widget : window->findChildren<QWidget*>(name)) {
      if (auto* found = dynamic_cast<Widget*>(widget); found != nullptr && widget->isVisible()) return found;
    }
    return nullptr;
  }
  // Throws when it is not in sight.
  template <class Widget>
  Widget& the(const QString& name = {}) const {
    if (auto* found = visible<Widget>(name)) return *found;
    throw std::runtime_error("no such widget is in sight: " + name.toStdString());
  }

  QPoint middle_of(const std::string& frame) const;
  QColor colour_of(const std::string& frame) const;
  // The names in one row of the graph in sight, from the left.
  Texts frames_in_row(std::uint32_t depth) const;
  // Each row's cells, joined by '|'.
  Texts rows_of(const QString& table) const;
  std::string label(const QString& name) const;
  std::string selected() const;

  test::ScratchDir scratch;
  QSettings settings{QString::fromStdString(scratch / "settings.ini"), QSettings::IniFormat};
  std::unique_ptr<MainWindow> window;
};

}  // namespace flamewright::gui
