#pragma once

#include <QEvent>
#include <QWidget>
#include <functional>
#include <utility>

#include "gui/models/session.hpp"

namespace flamewright::gui {

// Keeps a widget up to date only while it can be seen: a hidden one catches up when it is shown.
class Refresher final : public QObject {
 public:
  Refresher(QWidget* widget, std::function<void()> refresh) : widget_(widget), refresh_(std::move(refresh)) {
    widget->installEventFilter(this);
  }

  void follow(Session& session, std::initializer_list<void (Session::*)()> changes) {
    for (const auto change : changes) connect(&session, change, this, [this] { request(); });
  }

  void request() {
    stale_ = !widget_->isVisible();
    if (!stale_) refresh_();
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    if (event->type() == QEvent::Show && std::exchange(stale_, false)) refresh_();
    return false;
  }

 private:
  QWidget* widget_;
  std::function<void()> refresh_;
  bool stale_ = true;
};

}  // namespace flamewright::gui
