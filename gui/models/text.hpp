#pragma once

#include <QString>
#include <string>
#include <string_view>

// Names and figures as the window shows them.
namespace flamewright::gui {

// Any bytes, as one line of plain text. Whatever shows it must be told that it is plain.
QString plain_text(std::string_view bytes);
// A function's name, short enough for a label or a menu.
QString brief_name(std::string_view name, std::size_t characters = 60);

// "12.3%", and never "0.0%" for something.
std::string format_share(double share);

// Text for a tooltip or a menu, which would otherwise read markup or mnemonics in it.
QString tooltip_text(const QString& text);
QString menu_text(QString text);

}  // namespace flamewright::gui
