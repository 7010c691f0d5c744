#pragma once

#include <QFrame>

#include "gui/models/session.hpp"

class QLabel;

// The strips around the views. Each hides itself while it has nothing to show.
namespace flamewright::gui {

// The field is named "search".
QWidget* search_bar(Session& session);

// A button for each filter and range in force, which takes it away.
QWidget* filter_bar(Session& session);

// With a button that cancels the work.
QWidget* progress_bar(Session& session);

// Failures and warnings, which stay until dismissed or until something else is opened.
class Banner final : public QFrame {
 public:
  explicit Banner(Session& session);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void add(const QString& message, bool failure);
  void dismiss();

  QLabel* label_;
  QStringList warnings_;
  QString failure_;
};

}  // namespace flamewright::gui
