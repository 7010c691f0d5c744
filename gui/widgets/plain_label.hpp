#pragma once

#include <QLabel>

namespace flamewright::gui {

// A label that never takes its text for markup, and never makes its window wider.
inline QLabel* plain_label(const QString& text = {}) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setMinimumWidth(1);
  label->setText(text);
  return label;
}

}  // namespace flamewright::gui
