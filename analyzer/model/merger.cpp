#include "analyzer/model/merger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/error.hpp"
#include "analyzer/model/importer.hpp"

namespace flamewright {
namespace {

template <class Value>
void keep_if_same(Value& merged, const Value& added) {
  if (merged != added) merged = {};
}

void add_or_forget(std::int64_t& merged, std::int64_t added) {
  // A sum with an unknown part is unknown.
  if (merged == 0 || added == 0 || __builtin_add_overflow(merged, added, &merged)) merged = 0;
}

void merge_metadata(Metadata& merged, const Metadata& added) {
  for (const auto field : {&Metadata::command, &Metadata::host, &Metadata::kernel, &Metadata::cpu_model,
                           &Metadata::commit, &Metadata::event, &Metadata::mode, &Metadata::work_unit}) {
    keep_if_same(merged.*field, added.*field);
  }
  keep_if_same(merged.frequency_hz, added.frequency_hz);
  add_or_forget(merged.duration, added.duration);
  add_or_forget(merged.work_done, added.work_done);
  if (merged.counters && added.counters) {
    for (const auto count : {&SampleCounters::kept, &SampleCounters::truncated, &SampleCounters::incomplete,
                             &SampleCounters::lost}) {
      std::int64_t& sum = (*merged.counters).*count;
      if (__builtin_add_overflow(sum, (*added.counters).*count, &sum))
        throw Error({}, "too many samples to count");
    }
  } else {
    merged.counters.reset();
  }
  // These describe one run.
  merged.usage.reset();
  merged.pairing.reset();
  merged.code_digests.clear();
  std::erase_if(merged.labels, [&](const auto& label) {
    const auto other = added.labels.find(label.first);
    return other == added.labels.end() || other->second != label.second;
  });
}

std::optional<MetricId> find_same_metric(const Profile& profile, const Metric& wanted) {
  const auto found = profile.find_metric(wanted.name);
  if (!found) return std::nullopt;
  const Metric& metric = profile.metric(*found);
  return metric.unit == wanted.unit && metric.aggregation == wanted.aggregation ? found : std::nullopt;
}

std::string name_and_unit(const Metric& metric) {
  return fmt::format("{} ({}{})", metric.name, metric.unit, metric.is_gauge() ? ", a gauge" : "");
}

std::int64_t with_more_decimals(std::int64_t value, int decimals) {
  for (; decimals > 0; --decimals) {
    if (__builtin_mul_overflow(value, 10, &value)) {
      throw Error({}, "a weight is too large for the decimals of the other files",
                  "Read the files one by one.");
    }
  }
  return value;
}

}  // namespace

std::vector<MetricId> ProfileMerger::match_metrics(const Profile& profile) {
  const Profile& merged = builder_.peek();
  if (added_ > 0) {
    const Metric& shown = merged.metric(merged.default_metric());
    if (!find_same_metric(profile, shown)) {
      const Metric& other = profile.metric(profile.default_metric());
      throw Error(
          {},
          fmt::format("measures {}, which can't be added to {}", name_and_unit(other), name_and_unit(shown)),
          "Read the files one by one, or compare them with 'flamewright diff'.");
    }
  }
  std::vector<MetricId> matched;
  std::size_t next = merged.metrics().size();
  for (const Metric& metric : profile.metrics()) {
    const auto known = find_same_metric(merged, metric);
    matched.push_back(known ? *known : static_cast<MetricId>(next++));
  }
  for (std::size_t index = 0; index < matched.size(); ++index) {
    Metric metric = profile.metrics()[index];
    if (index_of(matched[index]) < merged.metrics().size()) {
      builder_.raise_scale(matched[index], metric.scale);
      continue;
    }
    if (metric.sample_count) metric.sample_count = matched[index_of(*metric.sample_count)];
    builder_.add_metric(std::move(metric));
  }
  return matched;
}

// Whether the profile has the newest reading, or the highest of a peak. If so, the other one is dropped.
bool ProfileMerger::take_gauge(MetricId id, const Profile& profile, MetricId own) {
  const Metadata& metadata = profile.metadata();
  if (profile.metric(own).aggregation == Aggregation::peak) {
    const Profile& merged = builder_.peek();
    if (to_real(profile.total(own), profile.metric(own)) < to_real(merged.total(id), merged.metric(id)))
      return false;
  } else {
    const std::uint64_t end =
        metadata.start_time > 0 ? static_cast<std::uint64_t>(metadata.start_time) + metadata.duration : 0;
    std::uint64_t& newest = gauge_timestamps_[id];
    if (end != 0 && end < newest) return false;
    newest = end;
  }
  builder_.clear_values(id);
  return true;
}

void ProfileMerger::count_note(const Note& note) {
  const auto [entry, is_new] = note_positions_.try_emplace({note.code, note.subject}, notes_.size());
  if (is_new) notes_.push_back({note});
  LikeNotes& like = notes_[entry->second];
  ++like.count;
  like.figures_differ = like.figures_differ || like.first.text != note.text;
  std::optional<std::int64_t>& sum = like.first.samples;
  if (!is_new && sum && (!note.samples || __builtin_add_overflow(*sum, *note.samples, &*sum))) sum.reset();
}

Profile ProfileMerger::build() && {
  std::vector<Note>& notes = builder_.metadata().notes = std::move(own_notes_);
  for (const Metric& metric : builder_.peek().metrics()) {
    if (added_ == 1 || !metric.is_gauge()) continue;
    notes.push_back(
        {"latest-gauge",
         fmt::format("'{}' is a gauge, so its values come from the {} profile and are not summed.",
                     metric.name, metric.aggregation == Aggregation::peak ? "highest" : "latest"),
         metric.name});
  }
  for (const LikeNotes& like : notes_) {
    Note& note = notes.emplace_back(like.first);
    if (added_ == 1 || (like.count == added_ && !like.figures_differ)) continue;
    note.text = fmt::format("In {} of {} profiles, of which the first says: {}", std::min(like.count, added_),
                            added_, note.text);
  }
  return std::move(builder_).build();
}

void ProfileMerger::add(const Profile& profile) {
  const std::vector<MetricId> metrics = match_metrics(profile);
  const Profile& merged = builder_.peek();
  if (added_++ == 0) {
    builder_.metadata() = profile.metadata();
    builder_.set_default_metric(metrics[index_of(profile.default_metric())]);
  } else {
    merge_metadata(builder_.metadata(), profile.metadata());
  }
  for (const Note& note : profile.metadata().notes) count_note(note);
  const std::int64_t origin = merged.metadata().start_time;
  const std::int64_t start = profile.metadata().start_time;
  const std::int64_t shift = origin > 0 && start > 0 ? start - origin : 0;

  ProfileImporter importer(profile, builder_);
  // The sum loses the labels that differ between profiles, so each row takes those of its own. A Thread has
  // the cgroup already.
  LabelSet labels;
  for (const auto& [key, text] : profile.metadata().labels) {
    if (key != kCgroupLabel && !text.empty()) labels.push_back({builder_.string(key), builder_.string(text)});
  }
  importer.add_to_every_row(std::move(labels));
  std::vector<std::size_t> taken;
  for (std::size_t index = 0; index < metrics.size(); ++index) {
    if (!profile.metrics()[index].is_gauge() ||
        take_gauge(metrics[index], profile, static_cast<MetricId>(index)))
      taken.push_back(index);
  }
  std::vector<std::int64_t> values(merged.metrics().size());
  for (std::size_t row = 0; row < profile.row_count(); ++row) {
    for (const std::size_t index : taken) {
      const auto source = static_cast<MetricId>(index);
      values[index_of(metrics[index])] =
          with_more_decimals(profile.row_values(source)[row],
                             merged.metric(metrics[index]).scale - profile.metric(source).scale);
    }
    std::int64_t time = 0;
    const bool timed = profile.has_times() && !__builtin_add_overflow(profile.row_times()[row], shift, &time);
    importer.add_row(row, importer.stack(profile.row_stacks()[row]), values,
                     timed ? std::optional(time) : std::nullopt);
  }
}

}  // namespace flamewright
