#pragma once

#include <QWidget>

#include "gui/models/session.hpp"

namespace flamewright::gui {

// Each shows only the rows that the search matches.
QWidget* functions_page(Session& session);
QWidget* changes_page(Session& session);

// The steps of a `tune` result. Choosing one opens it against the one before.
QWidget* step_chart(Session& session);

// The hottest functions, or the causes of a change, above the selected function's callers and callees.
QWidget* inspector(Session& session);

}  // namespace flamewright::gui
