#pragma once

#include <QWidget>
#include <functional>

class QBoxLayout;

namespace flamewright::gui {

// What the window shows while nothing is open.
class WelcomePage final : public QWidget {
 public:
  // Each action gets a button.
  WelcomePage(const QList<QAction*>& actions, std::function<void(const QString&)> open);

  void show_recent(const QStringList& paths);

 private:
  std::function<void(const QString&)> open_;
  QBoxLayout* recent_;
};

}  // namespace flamewright::gui
