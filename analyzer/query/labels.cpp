#include "analyzer/query/labels.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "analyzer/base/error.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/query/pattern.hpp"

namespace flamewright {
namespace {

using LabelTexts = std::set<std::pair<std::string_view, std::string>>;

// Rows that have the same thread and label set have the same labels.
struct LabelContexts {
  explicit LabelContexts(const Profile& profile) {
    absl::flat_hash_map<std::pair<ThreadId, LabelSetId>, std::uint32_t> known;
    for (std::size_t row = 0; row < profile.row_count(); ++row) {
      const auto [entry, is_new] =
          known.try_emplace({profile.row_threads()[row], profile.row_labels(row)}, first_rows.size());
      if (is_new) first_rows.push_back(row);
      by_row.push_back(entry->second);
    }
  }

  std::vector<std::size_t> first_rows;  // by context
  std::vector<std::uint32_t> by_row;
};

LabelTexts own_labels(const Profile& profile, std::size_t row) {
  LabelTexts texts;
  for (const Label& label : profile.labels(profile.row_labels(row))) {
    texts.emplace(profile.string(label.key), label.text != StringId::empty
                                                 ? std::string(profile.string(label.text))
                                                 : std::to_string(label.number));
  }
  for (const auto& [key, text] : profile.metadata().labels) {
    const auto same_key = texts.lower_bound({key, {}});
    if (same_key == texts.end() || same_key->first != key) texts.emplace(key, text);
  }
  return texts;
}

LabelTexts all_labels(const Profile& profile, std::size_t row) {
  LabelTexts texts = own_labels(profile, row);
  const Thread& thread = profile.thread(profile.row_threads()[row]);
  // An agent labels its slices with the cgroup that it watches, and a thread may be in one below it.
  if (thread.cgroup != StringId::empty)
    std::erase_if(texts, [](const auto& label) { return label.first == kCgroupLabel; });
  for (const auto& [key, text] : {std::pair(kThreadLabel, thread.name),
                                  {kProcessLabel, thread.process},
                                  {kCgroupLabel, thread.cgroup}}) {
    if (text != StringId::empty) texts.emplace(key, profile.string(text));
  }
  for (const auto& [key, id] : {std::pair(kPidLabel, thread.pid), {kTidLabel, thread.tid}}) {
    if (id != 0) texts.emplace(key, std::to_string(id));
  }
  return texts;
}

void require_label(const Profile& profile, const LabelContexts& contexts, std::string_view wanted) {
  constexpr std::size_t kMostListed = 200;
  std::set<std::string_view> keys;
  for (const std::size_t row : contexts.first_rows) {
    for (const auto& label : all_labels(profile, row)) keys.insert(label.first);
    if (keys.contains(wanted)) return;
  }
  if (profile.row_count() == 0) return;
  throw Error(
      {}, fmt::format("the profile has no label '{}'", wanted),
      keys.empty()
          ? "It has no labels at all. Recordings and pprof files have them."
          : fmt::format("It has: {}.", elide(printable(fmt::to_string(fmt::join(keys, ", "))), kMostListed)));
}

class LabelSelector {
 public:
  explicit LabelSelector(const std::string& text) : key_(text.substr(0, text.find('='))) {
    if (key_.empty()) throw Error({}, fmt::format("'{}' names no label", text), "Write it like service=api.");
    if (key_ == text) return;
    value_ = text.substr(key_.size() + 1);
    pattern_.emplace(fmt::format("^(?:{})$", value_));
  }

  const std::string& key() const { return key_; }
  bool selects(const LabelTexts& labels) const {
    return std::ranges::any_of(labels, [this](const auto& label) {
      return label.first == key_ && (!pattern_ || label.second == value_ || pattern_->matches(label.second));
    });
  }

 private:
  std::string key_;
  std::string value_;
  std::optional<Pattern> pattern_;
};

SampleGroup group_of(const Profile& profile, std::size_t row, const SampleGrouping& grouping) {
  const Thread& thread = profile.thread(profile.row_threads()[row]);
  if (grouping.by == SampleGrouping::By::thread)
    return {std::string(profile.string(thread.name)), thread.pid, thread.tid};
  // Without a pid, as in the default output of perf script, the thread's name is the best that there is.
  if (grouping.by == SampleGrouping::By::process)
    return {std::string(profile.string(
                thread.process == StringId::empty && thread.pid == 0 ? thread.name : thread.process)),
            thread.pid};
  std::vector<std::string> parts;
  for (const auto& [key, text] : grouping.key.empty() ? own_labels(profile, row) : all_labels(profile, row)) {
    if (grouping.key.empty()) parts.push_back(fmt::format("{}={}", key, text));
    if (key == grouping.key) parts.push_back(text);
  }
  return {fmt::to_string(fmt::join(parts, ", "))};
}

}  // namespace

void check_label_selector(const std::string& selector) {
  [[maybe_unused]] const LabelSelector checked(selector);
}

std::vector<bool> rows_with_labels(const Profile& profile, const std::vector<std::string>& wanted,
                                   const std::vector<std::string>& excluded) {
  std::vector<bool> kept(profile.row_count(), true);
  if (wanted.empty() && excluded.empty()) return kept;
  const LabelContexts contexts(profile);
  const std::vector<LabelSelector> keeping(wanted.begin(), wanted.end());
  const std::vector<LabelSelector> dropping(excluded.begin(), excluded.end());
  for (const LabelSelector& selector : keeping) require_label(profile, contexts, selector.key());
  std::vector<bool> by_context;
  for (const std::size_t row : contexts.first_rows) {
    const LabelTexts labels = all_labels(profile, row);
    std::map<std::string_view, bool> met;
    for (const LabelSelector& selector : keeping) met[selector.key()] |= selector.selects(labels);
    by_context.push_back(
        std::ranges::all_of(met, [](const auto& key) { return key.second; }) &&
        std::ranges::none_of(dropping, [&](const LabelSelector& each) { return each.selects(labels); }));
  }
  for (std::size_t row = 0; row < kept.size(); ++row) kept[row] = by_context[contexts.by_row[row]];
  return kept;
}

std::vector<SampleGroup> group_samples(const Profile& profile, const SampleGrouping& grouping) {
  const LabelContexts contexts(profile);
  if (grouping.by != SampleGrouping::By::label) {
    require_label(profile, contexts, kThreadLabel);
  } else if (!grouping.key.empty()) {
    require_label(profile, contexts, grouping.key);
  }
  std::vector<std::int64_t> by_context(contexts.first_rows.size());
  const auto values = profile.row_values(profile.default_metric());
  for (std::size_t row = 0; row < values.size(); ++row) by_context[contexts.by_row[row]] += values[row];

  std::map<std::tuple<std::string, std::int32_t, std::int32_t>, std::int64_t> weights;
  for (std::size_t context = 0; context < by_context.size(); ++context) {
    SampleGroup group = group_of(profile, contexts.first_rows[context], grouping);
    if (by_context[context] > 0)
      weights[{std::move(group.name), group.pid, group.tid}] += by_context[context];
  }
  std::vector<SampleGroup> groups;
  groups.reserve(weights.size());
  for (const auto& [id, weight] : weights)
    groups.push_back({std::get<0>(id), std::get<1>(id), std::get<2>(id), weight});
  std::ranges::stable_sort(groups, std::greater(), &SampleGroup::weight);
  return groups;
}

}  // namespace flamewright
