#pragma once

#include <QWidget>
#include <functional>
#include <string>
#include <vector>

#include "gui/models/session.hpp"

class QSettings;
class QSplitter;
class QTabWidget;

namespace flamewright::gui {

class GraphPane;

// The views of what is open, in tabs and panels. It shows those that the document has something for.
class Workspace final : public QWidget {
 public:
  Workspace(Session& session, QSettings& settings);

  // As --tab takes them.
  static std::vector<std::string> tab_names();
  void show_tab(const std::string& name);
  // Counts the tabs that can be seen, from 0.
  void show_tab_at(int position);
  QWidget& current_page() const;
  // The graph in sight that has the focus, else the first. Null when the page has none.
  GraphPane* current_graph() const;
  // Of the graph that zooming acts on.
  Direction direction() const;

  void want_inspector(bool wanted);
  void want_time(bool wanted);
  void save_layout() const;

  std::function<void()> on_tab_changed;

 private:
  void add_pages();
  QWidget* make_time_panel();
  void fit_to_snapshot();
  void fit_overview(std::size_t count);

  Session& session_;
  QSettings& settings_;
  QTabWidget* tabs_;
  QSplitter* across_;
  QSplitter* down_;
  QWidget* overview_;
  QWidget* inspector_;
  QWidget* time_;
  bool comparing_ = false;
  bool inspector_wanted_ = true;
  bool time_wanted_ = true;
};

}  // namespace flamewright::gui
