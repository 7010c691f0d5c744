#include "gui/widgets/theme.hpp"

#include <QApplication>
#include <QPainter>
#include <QStyle>
#include <QToolTip>

namespace flamewright::gui {
namespace {

QPalette palette_from(const QColor& window, const QColor& base, const QColor& text) {
  QPalette palette(window, window);
  for (const auto role :
       {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, mix(text, window, 0.6));
  }
  palette.setColor(QPalette::Base, base);
  palette.setColor(QPalette::ToolTipBase, base);
  palette.setColor(QPalette::AlternateBase, mix(base, text, 0.035));
  palette.setColor(QPalette::PlaceholderText, mix(text, base, 0.45));
  palette.setColor(QPalette::Highlight, QColor(44, 108, 196));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, mix(QColor(44, 120, 230), text, 0.3));
  return palette;
}

}  // namespace

Theme theme_named(const QString& name) {
  return name == "light" ? Theme::light : name == "dark" ? Theme::dark : Theme::system;
}

void apply_theme(Theme theme) {
  static const QPalette system_palette = QApplication::palette();
  static const QString system_style = QApplication::style()->name();
  // Other styles ignore parts of a palette.
  const QString style = theme == Theme::system ? system_style : "fusion";
  if (QApplication::style()->name() != style) QApplication::setStyle(style);

  QPalette palette = system_palette;
  if (theme == Theme::light) palette = palette_from({243, 244, 246}, Qt::white, {28, 31, 36});
  if (theme == Theme::dark) palette = palette_from({44, 47, 53}, {27, 29, 33}, {226, 229, 234});
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

QColor mix(const QColor& from, const QColor& to, double amount) {
  const auto between = [amount](int one, int other) { return one + qRound((other - one) * amount); };
  return {between(from.red(), to.red()), between(from.green(), to.green()), between(from.blue(), to.blue())};
}

QColor muted_text(const QPalette& palette) {
  return mix(palette.color(QPalette::Text), palette.color(QPalette::Base), 0.35);
}

QIcon application_icon() {
  // The same as flamewright.svg, which Qt could read only with a plug-in.
  const QColor user(74, 144, 226);
  const QColor kernel(226, 84, 74);
  QPixmap picture(256, 256);
  picture.fill(Qt::transparent);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.scale(4, 4);
  painter.setPen(Qt::NoPen);
  for (const QRect& box : {QRect(4, 47, 56, 12), QRect(4, 33, 16, 12), QRect(22, 33, 34, 12),
                           QRect(22, 19, 24, 12), QRect(28, 5, 12, 12)}) {
    painter.setBrush(box.y() < 33 ? kernel : user);
    painter.drawRoundedRect(box, 2, 2);
  }
  painter.end();
  return {picture};
}

}  // namespace flamewright::gui
