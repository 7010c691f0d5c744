#include "gui/models/text.hpp"

#include "analyzer/base/text.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/report/text_table.hpp"

namespace flamewright::gui {

QString plain_text(std::string_view bytes) {
  // Laying out a name of megabytes would freeze the window.
  constexpr std::size_t kLongestShown = 4000;
  return QString::fromStdString(elide(printable(bytes.substr(0, 4 * kLongestShown + 4)), kLongestShown));
}

QString brief_name(std::string_view name, std::size_t characters) {
  constexpr std::size_t kLongestParsed = 16'000;
  return QString::fromStdString(elide(printable(short_name(name.substr(0, kLongestParsed))), characters));
}

std::string format_share(double share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : format_percent(share);
}

QString tooltip_text(const QString& text) {
  return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QString menu_text(QString text) { return text.replace("&", "&&"); }

}  // namespace flamewright::gui
