#pragma once

#include <QTextBrowser>
#include <functional>

#include "gui/widgets/refresher.hpp"

namespace flamewright::gui {

// What was recorded, how far to trust it, where the time goes, and what to try.
class SummaryPage final : public QTextBrowser {
 public:
  explicit SummaryPage(Session& session);

  // Called once a link has selected a function or searched for a finding's frames.
  std::function<void()> on_link;

  // A link selects a function, or else searches for a pattern.
  struct Link {
    std::optional<Symbol> function;
    std::string pattern;
  };

 protected:
  void changeEvent(QEvent* event) override;

 private:
  void refresh();

  Session& session_;
  std::vector<Link> links_;
  Job job_;
  Refresher refresher_{this, [this] { refresh(); }};
};

}  // namespace flamewright::gui
