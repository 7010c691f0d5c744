#include "analyzer/diff/causes.hpp"

#include <algorithm>
#include <cmath>

#include "analyzer/diff/call_path.hpp"

namespace flamewright {
namespace {

// Smaller renamed functions are marked in the table of functions only.
constexpr double kLeastListedRename = 0.01;
// A cause's machine code is the same only if that of each callee with this part of the change is too.
constexpr double kNotableLeaf = 0.2;

MachineCode own_machine_code(const CostMatrix& matrix, FrameId function) {
  if (matrix.presence(function) != Presence::both) return MachineCode::unknown;
  if (matrix.origins.in_common_binary(function)) return MachineCode::same;
  const auto former = matrix.former_names.find(function);
  const FrameId before = former == matrix.former_names.end() ? function : former->second;
  const std::string_view base = matrix.origins.digest(Side::base, matrix.merged().function_name(before));
  const std::string_view head = matrix.origins.digest(Side::head, matrix.merged().function_name(function));
  if (base.empty() || head.empty()) return MachineCode::unknown;
  return base == head ? MachineCode::same : MachineCode::changed;
}

// An inlined call's instructions are its caller's. If those changed, the change may lie anywhere in the
// caller.
MachineCode machine_code_at(const CostMatrix& matrix, StackId stack) {
  const StackTree& tree = matrix.merged().stacks();
  if (!matrix.origins.is_inlined(tree.frame(stack))) return own_machine_code(matrix, tree.frame(stack));
  while (stack != StackId::root && matrix.origins.is_inlined(tree.frame(stack))) stack = tree.parent(stack);
  const bool same =
      stack != StackId::root && own_machine_code(matrix, tree.frame(stack)) == MachineCode::same;
  return same ? MachineCode::same : MachineCode::unknown;
}

MachineCode machine_code_of(const CostMatrix& matrix, const DiffFinding& finding) {
  if (finding.stacks.empty() || matrix.presence(finding.function) != Presence::both)
    return MachineCode::unknown;
  const auto part = [&](const auto& entry) { return entry.first / finding.percent; };
  const MachineCode own = machine_code_at(matrix, std::ranges::max(finding.stacks, {}, part).second);
  const bool callee_differs = std::ranges::any_of(finding.leaves, [&](const auto& leaf) {
    return leaf.first != finding.function && leaf.second / finding.percent >= kNotableLeaf &&
           matrix.names.kind(leaf.first) != FrameKind::kernel && !matrix.origins.is_inlined(leaf.first) &&
           !matrix.origins.in_common_binary(leaf.first) &&
           own_machine_code(matrix, leaf.first) != MachineCode::same;
  });
  return own == MachineCode::same && callee_differs ? MachineCode::unknown : own;
}

Cause describe_finding(const CostMatrix& matrix, const DiffFinding& finding) {
  Cause cause{.function = index_of(finding.function),
              .role = finding.role,
              .in_self = finding.in_self,
              .percent = finding.percent,
              .source = matrix.origins.hottest_line(finding.function, finding.in_self),
              .machine_code = machine_code_of(matrix, finding),
              .paths = largest_paths(matrix, finding.stacks)};
  // Netting applies to the paths in proportion, and paths that changed the other way count against them too.
  double gross = 0, shown = 0;
  for (const auto& [percent, stack] : finding.stacks) gross += percent;
  for (const CallPath& path : cause.paths) shown += path.percent;
  for (CallPath& path : cause.paths)
    path.percent *= std::abs(finding.percent) / std::max(std::abs(gross), std::abs(shown));
  return cause;
}

}  // namespace

std::vector<Cause> describe_causes(const CostMatrix& matrix, const FunctionTests& tests,
                                   const std::vector<DiffFinding>& findings) {
  std::vector<Cause> causes;
  causes.reserve(findings.size());
  for (const DiffFinding& finding : findings) causes.push_back(describe_finding(matrix, finding));
  for (std::size_t index = 0; index < tests.functions.size(); ++index) {
    const NamedChange& function = tests.functions[index];
    if (function.former_name.empty() || function.total.head_share < kLeastListedRename ||
        std::ranges::find(causes, index, &Cause::function) != causes.end())
      continue;
    causes.push_back({.function = index,
                      .role = Role::renamed,
                      .source = matrix.origins.hottest_line(static_cast<FrameId>(index), false)});
  }
  std::ranges::stable_sort(causes, {}, [&](const Cause& cause) {
    return std::tuple(cause.role, -std::abs(cause.percent),
                      -tests.functions[cause.function].total.head_share);
  });
  return causes;
}

}  // namespace flamewright
