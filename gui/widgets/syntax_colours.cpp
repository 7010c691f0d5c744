#include "gui/widgets/syntax_colours.hpp"

#include <QPainter>
#include <QRegularExpression>
#include <array>

#include "gui/widgets/theme.hpp"

namespace flamewright::gui {

void paint_source_line(QPainter& painter, const QRect& box, const QString& line, const QPalette& palette) {
  // One group for each colour.
  static const QRegularExpression kTokens(
      R"re((//.*|/\*.*?(?:\*/|$)|^\s*\*(?:[\s/].*|$)|(?:^|\s)#\s.*)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\]){0,40}')|(\b\d[\w.']*)|)re"
      R"re((^\s*#\w+|\b(?:async|auto|await|bool|break|case|catch|char|class|const|constexpr|continue|def|default|defer|do|)re"
      R"re(double|elif|else|enum|except|false|final|float|fn|for|func|function|if|impl|import|in|inline|int|lambda|let|long|)re"
      R"re(match|mut|namespace|new|private|pub|public|return|static|struct|switch|template|throw|true|try|unsigned|use|)re"
      R"re(using|var|void|volatile|while|with|yield)\b))re");
  const bool is_dark = palette.color(QPalette::Base).lightness() < 128;
  const std::array colours{muted_text(palette), QColor(is_dark ? 0x8fd19e : 0x1a7a3c),
                           QColor(is_dark ? 0xf0b37e : 0xa84e00), QColor(is_dark ? 0xc4a7f5 : 0x6b3fc0)};
  qsizetype done = 0;
  const auto paint_up_to = [&](qsizetype end, const QColor& colour) {
    painter.setPen(colour);
    painter.drawText(box.adjusted(painter.fontMetrics().horizontalAdvance(line.left(done)), 0, 0, 0),
                     Qt::AlignVCenter | Qt::TextSingleLine, line.mid(done, end - done));
    done = end;
  };
  for (const QRegularExpressionMatch& token : kTokens.globalMatch(line)) {
    paint_up_to(token.capturedStart(), palette.color(QPalette::Text));
    paint_up_to(token.capturedEnd(), colours.at(static_cast<std::size_t>(token.lastCapturedIndex() - 1)));
  }
  paint_up_to(line.size(), palette.color(QPalette::Text));
}

}  // namespace flamewright::gui
