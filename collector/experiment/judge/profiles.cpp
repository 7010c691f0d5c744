#include "collector/experiment/judge/profiles.hpp"

#include <algorithm>
#include <filesystem>

#include "analyzer/advise/advice.hpp"
#include "analyzer/diff/comparer.hpp"
#include "analyzer/formats/load.hpp"
#include "analyzer/model/merger.hpp"
#include "analyzer/query/filter.hpp"

namespace flamewright::lab {
namespace {

Strings run_profiles(const tuning::Step& step) {
  Strings files;
  for (const tuning::Run& run : step.runs) {
    if (!run.profile.empty()) files.push_back(run.profile);
  }
  return files;
}

Strings pair_profiles(const tuning::Step& step, const char* side) {
  Strings files;
  for (std::size_t number = 1; !step.pair_directory.empty() && number <= step.pairs.size(); ++number)
    files.push_back(step.pair_profile(side, number));
  return files;
}

// Returns whether any had samples.
template <class Use>
bool each_profile(const std::string& directory, const Strings& files, Observer& observer, const Use& use) {
  bool sampled = false;
  for (const std::string& file : files) {
    const Profile profile =
        fold_interpreter(load_profile(std::filesystem::path(directory) / file, {}, observer).profile);
    sampled |= profile.total(profile.default_metric()) > 0;
    use(profile, file);
  }
  return sampled;
}

}  // namespace

std::optional<Profile> sum_of_profiles(const std::string& directory, const tuning::Step& step,
                                       Observer& observer) {
  Strings files = run_profiles(step);
  std::ranges::copy(pair_profiles(step, "head"), std::back_inserter(files));
  ProfileMerger merger(RowDetail::summed);
  if (!each_profile(directory, files, observer,
                    [&](const Profile& profile, const std::string&) { merger.add(profile); }))
    return std::nullopt;
  return std::move(merger).build();
}

std::optional<Comparison> compare_profiles(const std::string& directory, const tuning::Step& before,
                                           const tuning::Step& step, Observer& observer) {
  Comparer comparer;
  const auto add = [&](Side side, const Strings& files) {
    return each_profile(directory, files, observer, [&](const Profile& profile, const std::string& file) {
      comparer.add(side, profile, file);
    });
  };
  if (!add(Side::base, step.paired() ? pair_profiles(step, "base") : run_profiles(before)) ||
      !add(Side::head, step.paired() ? pair_profiles(step, "head") : run_profiles(step)))
    return std::nullopt;
  return std::move(comparer).finish();
}

double share_blamed(const Profile& profile, const Strings& rule_names) {
  RuleSet rules = load_rules();
  std::erase_if(rules.rules,
                [&](const Rule& rule) { return std::ranges::count(rule_names, rule.name) == 0; });
  for (Rule& rule : rules.rules) rule.least_share = 0;
  double share = 0;
  for (const Finding& finding : advise(profile, rules).findings) share += finding.share;
  return std::min(share, 1.0);
}

}  // namespace flamewright::lab
