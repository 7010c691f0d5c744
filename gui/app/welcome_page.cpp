#include "gui/app/welcome_page.hpp"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "gui/models/text.hpp"
#include "gui/widgets/theme.hpp"

namespace flamewright::gui {

WelcomePage::WelcomePage(const QList<QAction*>& actions, std::function<void(const QString&)> open)
    : open_(std::move(open)), recent_(new QVBoxLayout) {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  auto* icon = new QLabel;
  icon->setPixmap(application_icon().pixmap(QSize(72, 72), devicePixelRatioF()));
  auto* words = new QLabel(
      "<h2>Where does the time go?</h2>"
      "<p>Drop a profile here, or two to compare them.</p>"
      "<p>pprof, perf.data, perf script, folded stacks, JFR, browser profiles and flame-graph SVGs all "
      "open,<br>"
      "and so does a directory of repeated runs, an agent's store, or a result of <tt>tune</tt>, "
      "<tt>check</tt> or <tt>trend</tt>.</p>");
  words->setWordWrap(true);
  auto* buttons = new QHBoxLayout;
  buttons->addStretch();
  for (QAction* action : actions) {
    auto* button = new QPushButton(action->iconText());
    connect(button, &QPushButton::clicked, action, &QAction::trigger);
    buttons->addWidget(button);
  }
  buttons->addStretch();

  auto* column = new QVBoxLayout(this);
  column->setSpacing(14);
  column->addStretch(2);
  for (QLabel* label : {icon, words}) {
    label->setAlignment(Qt::AlignCenter);
    column->addWidget(label);
  }
  column->addLayout(buttons);
  recent_->setSpacing(0);
  column->addLayout(recent_);
  column->addStretch(3);
}

void WelcomePage::show_recent(const QStringList& paths) {
  constexpr int kRecentShown = 5;
  while (QLayoutItem* item = recent_->takeAt(0)) {
    item->widget()->hide();
    item->widget()->deleteLater();
    delete item;
  }
  for (const QString& path : paths.mid(0, kRecentShown)) {
    auto* button = new QPushButton(
        menu_text(fontMetrics().elidedText(plain_text(path.toStdString()), Qt::ElideMiddle, 420)));
    button->setObjectName("recent");
    button->setFlat(true);
    button->setCursor(Qt::PointingHandCursor);
    connect(button, &QPushButton::clicked, this, [this, path] { open_(path); });
    recent_->addWidget(button, 0, Qt::AlignHCenter);
  }
}

}  // namespace flamewright::gui
