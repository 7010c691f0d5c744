#include "analyzer/diff/assessment.hpp"

#include <algorithm>
#include <cmath>

namespace flamewright {
namespace {

// The trials of one row, kept until the claims of the whole family are known.
struct RowTrials {
  Trial self;
  Trial total;
};

class Family {
 public:
  explicit Family(const Yardstick& yardstick) : yardstick_(yardstick) {}

  RowTrials test(const Series& self, const Series& total) {
    const Trial of_total = yardstick_.test(total);
    claims_ += of_total.claim;
    if (self == total) return {of_total, of_total};
    const Trial of_self = yardstick_.test(self);
    claims_ += of_self.claim;
    return {of_self, of_total};
  }

  void judge(const std::vector<RowTrials>& trials, std::vector<NamedChange>& rows) const {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].self = yardstick_.judge(trials[row].self, claims_);
      rows[row].total = yardstick_.judge(trials[row].total, claims_);
    }
  }

  const Claim& claims() const { return claims_; }

 private:
  const Yardstick& yardstick_;
  Claim claims_;
};

// Whether the change in a function's self cost is missing from its total, beyond what noise explains.
bool is_reshuffled(const NamedChange& function) {
  const double self = function.self.points.value;
  const Estimate& total = function.total.points;
  const double margin = std::isfinite(total.margin()) ? total.margin() : std::abs(self) / 2;
  return total.value / self < 0.5 && std::abs(self - total.value) > margin;
}

void add_suspects(FrameId frame, const NamedChange& function, const RowTrials& trials,
                  std::vector<Suspect>& suspects) {
  const auto add = [&](bool in_self, const Change& change, double size) {
    if (!change.stands_out()) return;
    suspects.push_back({.frame = frame,
                        .in_self = in_self,
                        .points = change.points.value,
                        .margin = change.points.margin(),
                        .size = size,
                        .one_sided = function.total.presence() != Presence::both,
                        .reshuffled = in_self && is_reshuffled(function)});
  };
  add(false, function.total, trials.total.size);
  add(true, function.self, trials.self.size);
}

bool both_sides(const Runs& runs, bool Run::* have) {
  return std::ranges::any_of(runs.of(Side::base), have) && std::ranges::any_of(runs.of(Side::head), have);
}

}  // namespace

Assessment::Assessment(const RunCollector& collected, const Runs& runs, Yardstick scale)
    : yardstick(std::move(scale)) {
  Family family(yardstick);
  const auto test = [&](const RunCosts& costs) {
    return family.test(costs.self(runs.size()), costs.total(runs.size()));
  };

  const Profile& merged = collected.builder.peek();
  std::vector<RowTrials> of_functions;
  of_functions.reserve(collected.functions.size());
  functions.reserve(collected.functions.size());
  for (const RunCosts& costs : collected.functions) {
    const auto frame = static_cast<FrameId>(functions.size());
    functions.push_back(
        {.name = std::string(merged.function_name(frame)),
         .kind = collected.names.kind(frame),
         .module = std::string(merged.string(merged.module(merged.frame(frame).module).path))});
    of_functions.push_back(is_code(functions.back().kind) ? test(costs) : RowTrials{});
  }

  std::vector<RowTrials> of_modules;
  if (both_sides(runs, &Run::names_modules)) {
    for (const auto& [key, costs] : collected.modules) {
      modules.push_back({.name = key.first, .kind = key.second});
      of_modules.push_back(test(costs));
    }
  }

  std::vector<RowTrials> of_spaces;
  if (both_sides(runs, &Run::marks_kernel)) {
    Series user = runs.totals();
    std::ranges::transform(user, collected.kernel, user.begin(),
                           [](double total, double kernel) { return std::max(0.0, total - kernel); });
    spaces = {{.name = "user"}, {.name = "kernel", .kind = FrameKind::kernel}};
    of_spaces = {family.test(user, user), family.test(collected.kernel, collected.kernel)};
  }

  claims = family.claims();
  family.judge(of_functions, functions);
  family.judge(of_modules, modules);
  family.judge(of_spaces, spaces);
  for (std::size_t index = 0; index < functions.size(); ++index)
    add_suspects(static_cast<FrameId>(index), functions[index], of_functions[index], suspects);
}

}  // namespace flamewright
