#include <QActionGroup>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QToolBar>

#include "analyzer/base/installation.hpp"
#include "gui/app/main_window.hpp"
#include "gui/app/record_dialog.hpp"
#include "gui/models/text.hpp"
#include "gui/widgets/function_menu.hpp"

namespace flamewright::gui {
namespace {

using Paths = std::vector<std::string>;

bool always() { return true; }

constexpr const char* kKeysHelp =
    "<h3>In a graph</h3><table cellpadding='2'>"
    "<tr><td>Click, Enter</td><td>zoom to a frame</td></tr>"
    "<tr><td>Ctrl+click, arrows</td><td>select without zooming</td></tr>"
    "<tr><td>Backspace</td><td>zoom back</td></tr>"
    "<tr><td>Right click, Menu key</td><td>filter, or copy</td></tr></table>"
    "<h3>In the thread tracks and the heat map</h3><table cellpadding='2'>"
    "<tr><td>Drag</td><td>show only that time</td></tr>"
    "<tr><td>Shift+drag, C</td><td>compare a second range with it</td></tr>"
    "<tr><td>Left, Right</td><td>move the range; with Shift, its end</td></tr>"
    "<tr><td>Delete</td><td>show all the time again</td></tr>"
    "<tr><td>Ctrl+wheel, +, -</td><td>magnify the tracks</td></tr></table>"
    "<h3>Anywhere</h3><table cellpadding='2'>"
    "<tr><td>Alt+1 to Alt+9</td><td>go to a view</td></tr>"
    "<tr><td>Esc</td><td>cancel, else clear the search, the zoom, the selection</td></tr></table>";

}  // namespace

QAction* MainWindow::add_action(QMenu& menu, const QString& text, const QKeySequence& key,
                                const std::function<void()>& act, const Condition& enabled) {
  QAction* action = menu.addAction(text, key, this, act);
  action->setToolTip(action->iconText() + " (" + key.toString() + ")");
  conditions_.emplace_back(action, enabled ? enabled : [this] { return session_.snapshot() != nullptr; });
  return action;
}

QAction* MainWindow::add_toggle(QMenu& menu, const QString& text, const QKeySequence& key, bool usual,
                                const std::function<void(bool)>& set) {
  QAction* action = add_action(menu, text, key, [] {}, always);
  const QString setting = "view/" + action->iconText().toLower().replace(' ', '-');
  action->setCheckable(true);
  action->setChecked(settings_.value(setting, usual).toBool());
  set(action->isChecked());
  connect(action, &QAction::toggled, this, [this, setting, set](bool checked) {
    settings_.setValue(setting, checked);
    set(checked);
  });
  return action;
}

void MainWindow::update_actions() {
  for (const auto& [action, enabled] : conditions_) action->setEnabled(enabled());
}

void MainWindow::add_file_menu() {
  QMenu& menu = *menuBar()->addMenu("&File");
  const auto open = [this](const Paths& paths) { session_.open({paths}); };
  const auto compare = [this](const Paths& paths) { compare_with(paths); };
  const auto document = [this] {
    return session_.snapshot() ? session_.snapshot()->document.get() : nullptr;
  };
  const auto plain = [document] { return document() != nullptr && !document()->overview; };
  const auto two_files = [this] { return !session_.request().base.empty(); };

  first_steps_ << add_action(
      menu, "&Open…", QKeySequence::Open, [this, open] { choose_files("Open profiles", false, open); },
      always);
  first_steps_ << add_action(
      menu, "Open &directory…", {"Ctrl+Shift+O"},
      [this, open] { choose_files("Open a directory", true, open); }, always);
  QMenu* recent = menu.addMenu("Open &recent");
  connect(&menu, &QMenu::aboutToShow, this, [this, recent] {
    recent->clear();
    for (const QString& path : recent_paths())
      recent->addAction(menu_text(plain_text(path.toStdString())), this, [this, path] { open_path(path); });
    recent->setEnabled(!recent->isEmpty());
  });
  first_steps_ << add_action(
      menu, "Recor&d…", {"Ctrl+R"}, [this] { (new RecordDialog(session_, settings_, this))->open(); },
      always);
  add_action(
      menu, "Re&load", {"F5"}, [this] { session_.reload(); },
      [this] { return session_.snapshot() && session_.request().head != Paths{"-"}; });
  menu.addSeparator();
  add_action(
      menu, "&Compare with a baseline…", {"Ctrl+D"},
      [this, compare] { choose_files("Choose the baseline", false, compare); }, plain);
  add_action(
      menu, "Compare with a directory of r&uns…", {"Ctrl+Shift+D"},
      [this, compare] { choose_files("Choose the baseline", true, compare); }, plain);
  add_action(
      menu, "&Swap before and after", {},
      [this] {
        session_.rearrange({session_.request().base, session_.request().head, session_.request().selection});
      },
      two_files);
  add_action(menu, "Stop comparin&g", {}, [this] { compare_with({}); }, two_files);
  menu.addSeparator();
  add_action(menu, "&Export picture…", {"Ctrl+E"}, [this] {
    choose_export(workspace_->current_graph() != nullptr ? QStringList{"svg", "png"} : QStringList{"png"},
                  [this](const std::string& path) { return export_picture(session_, *workspace_, path); });
  });
  add_action(
      menu, "Export diff re&port…", {"Ctrl+Shift+E"},
      [this] {
        choose_export({"html", "md", "json", "svg"},
                      [this](const std::string& path) { return export_report(session_, path); });
      },
      [this] { return session_.snapshot() && session_.snapshot()->comparison; });
  menu.addSeparator();
  add_action(menu, "Close", {"Ctrl+W"}, [this] { session_.close(); });
  add_action(menu, "&Quit", {"Ctrl+Q"}, [this] { close(); }, always);
}

void MainWindow::add_edit_menu() {
  QMenu& menu = *menuBar()->addMenu("&Edit");
  add_action(
      menu, "&Undo filter", QKeySequence::Undo, [this] { session_.move_filter_state(-1); },
      [this] { return session_.filter_states().can_move(-1); });
  add_action(
      menu, "&Redo filter", {"Ctrl+Shift+Z"}, [this] { session_.move_filter_state(1); },
      [this] { return session_.filter_states().can_move(1); });
  add_action(
      menu, "Remove &all filters", {"Ctrl+Shift+Backspace"}, [this] { session_.set_filter_state({}); },
      [this] { return session_.filter_states().now() != FilterState{}; });
  menu.addSeparator();
  add_action(
      menu, "&Copy name", QKeySequence::Copy, [this] { copy_selected_name(session_); },
      [this] { return session_.selection().has_value(); });
  add_action(
      menu, "Copy &stack", {"Ctrl+Shift+C"}, [this] { copy_selected_stack(session_); },
      [this] { return session_.selection() && !session_.selection()->path.empty(); });
  menu.addSeparator();
  add_action(menu, "&Find", QKeySequence::Find, [this] {
    auto* field = findChild<QLineEdit*>("search");
    field->setFocus();
    field->selectAll();
  });

  QMenu* filters = menuBar()->addMenu("F&ilter");
  conditions_.emplace_back(filters->menuAction(), [this] { return session_.snapshot() != nullptr; });
  connect(filters, &QMenu::aboutToShow, this, [this, filters] {
    filters->clear();
    add_filter_actions(*filters, session_);
  });
}

void MainWindow::escape() {
  const Direction direction = workspace_->direction();
  if (session_.busy()) {
    session_.cancel();
  } else if (!session_.search().text.empty()) {
    session_.set_search({}, session_.search().is_pattern);
    workspace_->current_page().setFocus();
  } else if (!session_.zooms(direction).now().empty()) {
    session_.zoom_to(direction, {});
  } else {
    session_.select(std::nullopt);
  }
}

void MainWindow::add_go_menu() {
  QMenu& menu = *menuBar()->addMenu("&Go");
  const auto zooms = [this]() -> const History<SymbolPath>& {
    return session_.zooms(workspace_->direction());
  };
  const auto add_move = [&](const QString& text, const QString& arrow, const QKeySequence& key, int step) {
    QAction* action = add_action(
        menu, text, key, [this, step] { session_.move_zoom(workspace_->direction(), step); },
        [zooms, step] { return zooms().can_move(step); });
    action->setIconText(arrow);
    tools_->addAction(action);
  };
  add_move("&Back", " ← ", {"Alt+Left"}, -1);
  add_move("&Forward", " → ", {"Alt+Right"}, 1);
  tools_->addAction(add_action(
      menu, "&Reset zoom", {"Ctrl+0"}, [this] { session_.zoom_to(workspace_->direction(), {}); },
      [zooms] { return !zooms().now().empty(); }));
  addAction("Escape", Qt::Key_Escape, this, [this] { escape(); });
  for (int position = 0; position < std::ssize(Workspace::tab_names()); ++position)
    addAction("View", QKeySequence("Alt+" + QString::number(position + 1)), this,
              [this, position] { workspace_->show_tab_at(position); });
}

void MainWindow::add_view_menu() {
  QMenu& menu = *menuBar()->addMenu("&View");
  const auto add_look = [&](const QString& text, const QKeySequence& key, void (*change)(Appearance&, bool)) {
    tools_->addAction(add_toggle(menu, text, key, false, [this, change](bool on) {
      Appearance appearance = session_.appearance();
      change(appearance, on);
      session_.set_appearance(appearance);
    }));
  };
  add_look("&Bottom-up", {"Ctrl+B"}, [](Appearance& look, bool on) {
    look.direction = on ? Direction::bottom_up : Direction::top_down;
  });
  add_look("&Icicle", {"Ctrl+I"}, [](Appearance& look, bool on) { look.icicle = on; });
  add_look("By &module", {"Ctrl+M"}, [](Appearance& look, bool on) { look.by_module = on; });
  menu.addSeparator();
  add_toggle(menu, "&Side panel", {"F9"}, true, [this](bool on) { workspace_->want_inspector(on); });
  add_toggle(menu, "Time &panel", {"F8"}, true, [this](bool on) { workspace_->want_time(on); });
  add_theme_menu(*menu.addMenu("&Theme"));
  add_action(
      menu, "&Full screen", {"F11"}, [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); },
      always);
}

void MainWindow::add_theme_menu(QMenu& menu) {
  auto* group = new QActionGroup(this);
  for (const char* text : {"&System", "&Light", "&Dark"}) {
    const QString name = QString(text).mid(1).toLower();
    QAction* action = menu.addAction(text, this, [this, name] {
      settings_.setValue("theme", name);
      apply_theme(theme_named(name));
    });
    action->setCheckable(true);
    action->setChecked(theme_named(name) == theme_named(settings_.value("theme").toString()));
    group->addAction(action);
  }
}

void MainWindow::add_help_menu() {
  QMenu& menu = *menuBar()->addMenu("&Help");
  add_action(
      menu, "&Keys and mouse", {"F1"}, [this] { QMessageBox::about(this, "Keys and mouse", kKeysHelp); },
      always);
  add_action(
      menu, "&About", {},
      [this] {
        QMessageBox::about(this, "About",
                           "<h3>Flamewright " + plain_text(version()) +
                               "</h3>A profiler and flame-graph toolkit for Linux, under the MIT licence.");
      },
      always);
}

}  // namespace flamewright::gui
