#pragma once

#include "analyzer/suite/workspace.hpp"

namespace flamewright::suite {

// Makes the files of causes and waits relative to the repository. Those that are in a side's commit get an
// address: `url`/COMMIT/PATH#LLINE, as GitHub and GitLab have it.
void link_sources(Comparison& comparison, const Workspace& workspace,
                  const std::array<const Checkout*, 2>& sides);

}  // namespace flamewright::suite
