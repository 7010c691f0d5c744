#include "tests/gui/viewer.hpp"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMenuBar>
#include <QTabBar>

#include "gui/models/threads.hpp"

namespace flamewright::gui {

Viewer::~Viewer() {
  window.reset();
  wait_for_background();
}

void Viewer::restart() {
  if (window) window->close();
  window = std::make_unique<MainWindow>(settings);
  window->resize(1100, 700);
  window->show();
  EXPECT_TRUE(QTest::qWaitForWindowActive(window.get(), 60'000));
}

void Viewer::open(const OpenRequest& request) {
  window->session().open(request);
  Job::wait_for_all();
}

void Viewer::press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : window.get(), key,
                  modifiers);
  Job::wait_for_all();
}

void Viewer::type(const QString& text) {
  QTest::keyClicks(QApplication::focusWidget(), text);
  Job::wait_for_all();
}

void Viewer::click(QWidget* widget, QPoint point, Qt::KeyboardModifiers modifiers) {
  QTest::mouseClick(widget, Qt::LeftButton, modifiers, point);
  Job::wait_for_all();
}

void Viewer::click_tab(const QString& label) {
  for (QTabBar* bar : window->findChildren<QTabBar*>()) {
    for (int index = 0; index < bar->count(); ++index) {
      if (bar->tabText(index) == label && bar->isTabVisible(index))
        return click(bar, bar->tabRect(index).center());
    }
  }
  FAIL() << "no tab " << label.toStdString();
}

void Viewer::click_frame(const std::string& name, Qt::KeyboardModifiers modifiers) {
  click(the<FlameView>().viewport(), middle_of(name), modifiers);
}

void Viewer::click_row(const QString& table, int row) {
  auto& view = the<TableView>(table);
  click(view.viewport(), view.visualRect(view.model()->index(row, 0)).center());
}

void Viewer::pick_for_frame(const std::string& name, const QString& entry) {
  QContextMenuEvent event(QContextMenuEvent::Mouse, middle_of(name), {});
  QApplication::sendEvent(the<FlameView>().viewport(), &event);
  pick_in_menu(entry);
}

void Viewer::pick_in_menu(const QString& entry) {
  auto& menu = the<QMenu>();
  for (QAction* action : menu.actions()) {
    if (action->text() != entry) continue;
    // By keyboard, since newer Qt ignores a click in a menu unless the real pointer has moved.
    menu.setActiveAction(action);
    QTest::keyClick(&menu, Qt::Key_Return);
    Job::wait_for_all();
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get(), 60'000));
    return;
  }
  FAIL() << "no menu entry " << entry.toStdString();
}

void Viewer::pick_in_file_menu(const QString& entry) {
  window->menuBar()->actions().front()->menu()->popup(window->mapToGlobal(QPoint(10, 10)));
  pick_in_menu(entry);
}

void Viewer::answer_dialog(const std::string& path) {
  auto& field = the<QLineEdit>("fileNameEdit");
  field.setText(QString::fromStdString(path));
  QTest::keyClick(&field, Qt::Key_Return);
  Job::wait_for_all();
  window->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window.get(), 60'000));
}

QPoint Viewer::middle_of(const std::string& frame) const {
  const auto& view = the<FlameView>();
  for (const FrameKind kind : {FrameKind::user, FrameKind::kernel, FrameKind::marker}) {
    if (const Tile* tile = view.scene()->widest({frame, kind}))
      return view.flame_geometry().rect_of(*view.scene(), *tile).center().toPoint();
  }
  throw std::runtime_error("no frame " + frame);
}

// Of the top of the frame, clear of its label and its outline.
QColor Viewer::colour_of(const std::string& frame) const {
  const auto& view = the<FlameView>();
  return view.viewport()->grab().toImage().pixelColor(middle_of(frame) -
                                                      QPoint(0, view.flame_geometry().row_height / 2 - 3));
}

Texts Viewer::frames_in_row(std::uint32_t depth) const {
  Texts names;
  for (const Tile* tile : the<FlameView>().scene()->row(depth)) names.emplace_back(tile->name);
  return names;
}

Texts Viewer::rows_of(const QString& table) const {
  const QAbstractItemModel& model = *the<TableView>(table).model();
  Texts rows;
  for (int row = 0; row < model.rowCount(); ++row) {
    QStringList cells;
    for (int column = 0; column < model.columnCount(); ++column)
      cells << model.index(row, column).data().toString();
    rows.push_back(cells.join('|').toStdString());
  }
  return rows;
}

std::string Viewer::label(const QString& name) const { return the<QLabel>(name).text().toStdString(); }

std::string Viewer::selected() const {
  const std::optional<Selection>& selection = window->session().selection();
  return selection ? selection->symbol.name : "nothing";
}

}  // namespace flamewright::gui
