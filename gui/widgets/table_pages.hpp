#pragma once

#include <QWidget>

#include "gui/models/session.hpp"

namespace flamewright::gui {

// Each shows only the rows that the search matches.
QWidget* functions_page(Session& session);
QWidget* changes_page(Session& session);

// The steps or benchmarks of a result. Choosing one opens it.
QWidget* overview_list(Session& session);

// The hottest functions, or the causes of a change, above the selected function's callers and callees.
QWidget* inspector(Session& session);

}  // namespace flamewright::gui
