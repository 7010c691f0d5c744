#pragma once

#include <QWidget>

#include "gui/widgets/flame_view.hpp"

class QLabel;

namespace flamewright::gui {

// A flame graph between its heading and its legend.
class GraphPane final : public QWidget {
 public:
  GraphPane(Session& session, GraphRole role);

  FlameView& view() const { return *view_; }
  // What the graph is of, and where it is zoomed to.
  std::string heading() const;

 private:
  Session& session_;
  FlameView* view_;
};

// Before and after, which zoom and scroll together.
QWidget* side_by_side(Session& session);

}  // namespace flamewright::gui
