#pragma once

#include <QTreeWidget>

#include "gui/widgets/refresher.hpp"

namespace flamewright::gui {

// The call tree as an outline. Branches are fetched from another thread as they are opened.
class CallTreePage final : public QTreeWidget {
 public:
  explicit CallTreePage(Session& session);

 protected:
  void contextMenuEvent(QContextMenuEvent* event) override;

 private:
  using Levels = std::vector<std::vector<Branch>>;

  void refresh();
  void fetch(QTreeWidgetItem* item);
  // Returns the item at the end of `path`, or as far along it as there are items.
  QTreeWidgetItem* open_along(const SymbolPath& path, const Levels& levels);
  void fill(QTreeWidgetItem* parent, const std::vector<Branch>& branches);
  void choose(QTreeWidgetItem* item);

  Session& session_;
  std::shared_ptr<const ProfileGraph> graph_;
  SharedAnalysis analysis_;
  std::vector<SymbolPath> wanted_;  // opened by the user, and not filled yet
  bool updating_ = false;
  Job revealing_;
  Job fetching_;
  Refresher refresher_{this, [this] { refresh(); }};
};

}  // namespace flamewright::gui
