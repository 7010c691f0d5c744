#pragma once

#include <QWidget>

#include "gui/widgets/refresher.hpp"

class QLabel;
class QPushButton;
class QSettings;

namespace flamewright::gui {

class TableView;

// The selected function's source, with the cost of each line.
class SourcePage final : public QWidget {
 public:
  SourcePage(Session& session, QSettings& settings);

 private:
  void refresh();
  void ask_for_directory();

  Session& session_;
  QSettings& settings_;
  QLabel* heading_;
  QPushButton* find_;
  TableView* lines_;
  int hottest_row_ = 0;
  Job job_;
  Refresher refresher_{this, [this] { refresh(); }};
};

}  // namespace flamewright::gui
