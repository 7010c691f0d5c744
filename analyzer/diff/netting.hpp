#pragma once

#include "analyzer/diff/call_graph.hpp"
#include "analyzer/diff/findings.hpp"

namespace flamewright {

// Sets gains against losses, nearest first, and holds what is left to what the `total` allows. Findings that
// keep Role::cause then have one sign and their net figure, and the sum of those is returned. Counterparts
// that explain nothing by themselves are removed.
Estimate net_findings(std::vector<DiffFinding>& findings, const CostMatrix& matrix, const CallGraph& graph,
                      const Normaliser& normaliser, const std::optional<Change>& total);

}  // namespace flamewright
