#pragma once

#include <QWidget>
#include <set>

#include "analyzer/annotate/annotation.hpp"
#include "gui/widgets/refresher.hpp"

class QLabel;
class QPushButton;
class QSettings;

namespace flamewright::gui {

class JumpArrows;
class TableView;

// The selected function's source and disassembly, side by side, with the cost of each row. Choosing a row in
// one selects those that go with it in the other.
class SourcePage final : public QWidget {
 public:
  SourcePage(Session& session, QSettings& settings);

 private:
  struct Content;

  void refresh();
  void show_content(const Content& content);
  void select_instructions_of(int line_row);
  void select_line_of(int instruction_row);
  std::uint32_t line_at(int row) const;
  std::vector<std::string> directories(const char* key) const;
  void ask_for_directory(const char* key, const QString& title);

  Session& session_;
  QSettings& settings_;
  QLabel* heading_;
  QPushButton* find_sources_;
  QPushButton* find_binary_;
  TableView* lines_;
  TableView* instructions_;
  JumpArrows* arrows_;
  std::shared_ptr<const Annotation> annotation_;  // null when there is no disassembly
  std::set<std::uint32_t> own_lines_;             // of the selected function, among those of its whole file
  std::string file_;
  bool linking_ = false;
  Job job_;
  Refresher refresher_{this, [this] { refresh(); }};
};

}  // namespace flamewright::gui
