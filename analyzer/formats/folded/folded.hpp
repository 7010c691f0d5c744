#pragma once

#include <string_view>

#include "analyzer/base/output.hpp"
#include "analyzer/formats/confidence.hpp"
#include "analyzer/formats/reading.hpp"

// Folded stacks: "main;parse;read_[k] 12", or with two weights, before and after.
namespace flamewright {

Confidence sniff_folded(std::string_view head);
void read_folded(Reading& reading);

// Lines are sorted by their stacks' bytes. Stacks that weigh nothing are left out.
void write_folded(const Profile& profile, Sink& sink);

// The frame that a folded name stands for: its kind comes from a suffix such as "_[k]", else from `kind`.
FrameId folded_frame(Reading& reading, std::string_view name, FrameKind kind = FrameKind::user);

}  // namespace flamewright
