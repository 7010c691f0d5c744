#pragma once

#include <QPoint>

#include "gui/models/session.hpp"

class QMenu;
class QWidget;

namespace flamewright::gui {

// The analyzer's filters: for the selected function, if any, and then for the whole profile.
void add_filter_actions(QMenu& menu, Session& session);

void copy_selected_name(const Session& session);
// Outermost first, a frame to a line.
void copy_selected_stack(const Session& session);

// The context menu of the selected function. It returns at once.
void pop_up_function_menu(Session& session, QWidget* parent, QPoint place);

}  // namespace flamewright::gui
