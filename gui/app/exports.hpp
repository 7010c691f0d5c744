#pragma once

#include <string>

#include "gui/app/workspace.hpp"

class QImage;

// Each gathers what it needs at once, and leaves the writing to the work that it returns. That may throw
// Error.
namespace flamewright::gui {

using ExportWork = std::function<void()>;

// The graph in sight as .svg or .png, or any other view as .png. Throws Error.
ExportWork export_picture(const Session& session, const Workspace& workspace, const std::string& path);

// The comparison as .html, .md, .json or .svg. Throws Error.
ExportWork export_report(const Session& session, const std::string& path);

std::string png_bytes(const QImage& image);

}  // namespace flamewright::gui
