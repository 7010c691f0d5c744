#pragma once

#include <QColor>
#include <QIcon>
#include <QPalette>

#include "analyzer/render/palette.hpp"

namespace flamewright::gui {

// Of a thread.
inline constexpr Colour kRunningColour{52, 160, 110};
inline constexpr Colour kReadyColour{170, 205, 140};
inline constexpr Colour kWaitingColour{232, 190, 120};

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

}  // namespace flamewright::gui
