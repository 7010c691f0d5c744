#pragma once

#include <QColor>
#include <QIcon>
#include <QPalette>

#include "analyzer/render/palette.hpp"

class QLabel;

namespace flamewright::gui {

enum class Theme : std::uint8_t { system, light, dark };

// "light" or "dark"; anything else is the system's.
Theme theme_named(const QString& name);
void apply_theme(Theme theme);

inline QColor to_qcolor(Colour colour) { return {colour.red, colour.green, colour.blue}; }
// `amount` runs from 0, all `from`, to 1, all `to`.
QColor mix(const QColor& from, const QColor& to, double amount);
// For text that matters less.
QColor muted_text(const QPalette& palette);

QIcon application_icon();

// A label that never takes its text for markup, and never makes its window wider.
QLabel* plain_label(const QString& text = {});

// Text for a tooltip or a menu, which would otherwise read markup or mnemonics in it.
QString tooltip_text(const QString& text);
QString menu_text(QString text);

}  // namespace flamewright::gui
