#include "gui/models/disassembly.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/query/short_name.hpp"
#include "gui/models/profile_tables.hpp"

namespace flamewright::gui {

std::vector<Jump> lay_out_jumps(const std::vector<AnnotatedInstruction>& instructions) {
  std::vector<Jump> jumps;
  for (std::size_t row = 0; row < instructions.size(); ++row) {
    const std::optional<std::uint64_t> target = instructions[row].jump_target;
    if (!target) continue;
    const auto found = std::ranges::lower_bound(instructions, *target, {}, &AnnotatedInstruction::address);
    if (found != instructions.end() && found->address == *target)
      jumps.push_back({row, static_cast<std::size_t>(found - instructions.begin())});
  }
  std::ranges::stable_sort(jumps, {}, [](const Jump& jump) {
    return std::max(jump.from, jump.to) - std::min(jump.from, jump.to);
  });
  std::vector<std::vector<bool>> taken(kJumpLanes, std::vector<bool>(instructions.size()));
  for (Jump& jump : jumps) {
    const auto first = static_cast<std::ptrdiff_t>(std::min(jump.from, jump.to));
    const auto end = static_cast<std::ptrdiff_t>(std::max(jump.from, jump.to)) + 1;
    const auto free = std::ranges::find_if(taken, [&](const std::vector<bool>& rows) {
      return std::find(rows.begin() + first, rows.begin() + end, true) == rows.begin() + end;
    });
    jump.lane = static_cast<int>(free - taken.begin());
    if (free != taken.end()) std::fill(free->begin() + first, free->begin() + end, true);
  }
  return jumps;
}

SharedTable instruction_table(const SharedAnalysis& analysis,
                              const std::shared_ptr<const Annotation>& annotation) {
  const auto share = [&](std::int64_t Cost::* part) {
    return [analysis, annotation, part](std::size_t row) {
      return analysis->share(annotation->instructions[row].cost.*part);
    };
  };
  const auto address = [annotation](std::size_t row) {
    return fmt::format("{:x}", annotation->instructions[row].address);
  };
  const auto text = [annotation](std::size_t row) {
    const AnnotatedInstruction& instruction = annotation->instructions[row];
    if (instruction.positions.size() == 1) return "  " + instruction.text;
    return fmt::format("↳ {}  # {} (inlined)", instruction.text,
                       short_name(instruction.positions.back().function));
  };
  return std::make_shared<Table>(
      Table{annotation->instructions.size(),
            {share_column("Total", "Spent on this instruction and in all that it calls", share(&Cost::total)),
             share_column("Self", "Spent on this instruction itself", share(&Cost::self)),
             {"Address", "In the binary, as objdump shows it", CellStyle::number, address},
             {"Jumps", {}, CellStyle::number, [](std::size_t) { return std::string(); }},
             {"Instruction", "↳ marks the code of an inlined callee", CellStyle::code, text}}});
}

}  // namespace flamewright::gui
