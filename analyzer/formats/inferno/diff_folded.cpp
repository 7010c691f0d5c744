#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/setting.hpp"
#include "analyzer/formats/folded/folded_stacks.hpp"
#include "analyzer/formats/inferno/inferno.hpp"
#include "analyzer/formats/inferno/names.hpp"
#include "analyzer/formats/input/input.hpp"
#include "analyzer/formats/load.hpp"

namespace flamewright {
namespace {

struct FoldedSide {
  Metric metric;
  std::int64_t total;
};

FoldedSide add_side(const std::string& path, std::size_t column, const DiffFoldedOptions& options,
                    FoldedStacks& folded, Observer& observer) {
  const LoadedProfile loaded = load_profile(path, {.demangle = false}, observer);
  if (loaded.differential) {
    observer.warn({input_name(path), "has two columns of weights already; the second is used"});
  }
  const Profile& profile = loaded.profile;
  folded.add_profile(profile, column, options.strip_hex ? inferno::blank_out_addresses : nullptr);
  return {profile.metric(profile.default_metric()), profile.total(profile.default_metric())};
}

}  // namespace

void diff_folded(const std::string& before, const std::string& after, const DiffFoldedOptions& options,
                 Observer& observer, Sink& sink) {
  FoldedStacks folded(2);
  folded.keep_weightless();
  const FoldedSide first = add_side(before, 0, options, folded, observer);
  const FoldedSide second = add_side(after, 1, options, folded, observer);
  if (!options.normalize && first.metric.unit != second.metric.unit) {
    observer.warn({{},
                   fmt::format("the first column is in {} and the second in {}", first.metric.noun(),
                               second.metric.noun()),
                   fmt::format("Give {} to compare their shares.", Setting::equal_totals)});
  }
  if (options.normalize && first.total > 0 &&
      (first.total != second.total || first.metric.scale != second.metric.scale)) {
    // In doubles and rounded down, as in Inferno.
    const auto target = static_cast<double>(second.total);
    folded.set_scale(0, second.metric.scale);
    for (std::int64_t& weight : folded.weights(0)) {
      const double scaled = static_cast<double>(weight) * target / static_cast<double>(first.total);
      weight = scaled >= target ? second.total : static_cast<std::int64_t>(scaled);
    }
  }
  std::move(folded).write(sink);
}

}  // namespace flamewright
