#pragma once

#include "gui/models/session.hpp"

class QWidget;

namespace flamewright::gui {

// The chart and text of an Overview's row that has no profiles.
QWidget* report_page(Session& session);

}  // namespace flamewright::gui
