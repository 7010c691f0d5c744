#pragma once

#include "analyzer/query/timeline.hpp"
#include "gui/models/scene.hpp"
#include "gui/models/session.hpp"

// What the views of time show of a profile that has times. All but the first take long.
namespace flamewright::gui {

// "worker (41)"
QString thread_label(const Profile& profile, ThreadId thread);

// By StackId: those that hold a match of `search`, or without one the selected function. Empty with neither.
std::vector<bool> marked_stacks(const Profile& profile, const std::optional<Pattern>& search,
                                const std::optional<Selection>& selection);

// A thread's innermost frames during `moment`, one to a line. Empty when it has no sample then.
QString describe_moment(const Profile& profile, ThreadId thread, TimeRange moment);

// A thread's stacks in order of time. Its names are views into `profile`, and it has no Graph.
SharedScene flame_chart(const Profile& profile, ThreadId thread, TimeRange range, std::size_t slices,
                        const std::optional<Pattern>& search);

}  // namespace flamewright::gui
