#pragma once

#include <QPalette>
#include <QString>

class QPainter;

namespace flamewright::gui {

// Colours comments, strings, numbers and keywords, as C's family of languages and Python have them.
// It sees one line at a time, so the inside of a long comment is known only by its leading star.
void paint_source_line(QPainter& painter, const QRect& box, const QString& line, const QPalette& palette);

}  // namespace flamewright::gui
