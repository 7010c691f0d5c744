#include <absl/container/flat_hash_map.h>
#include <libdeflate.h>

#include <algorithm>
#include <new>
#include <numeric>
#include <protozero/pbf_builder.hpp>
#include <tuple>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/pprof/comments.hpp"
#include "analyzer/formats/pprof/pprof.hpp"
#include "analyzer/formats/pprof/schema.hpp"

namespace flamewright {
namespace pprof {
namespace {

using protozero::pbf_builder;

// Each stack's place in a depth-first walk. Stacks written in this order resemble their neighbours, which
// is all that gzip's small window can use.
std::vector<std::uint32_t> depth_first_places(const StackTree& tree) {
  std::vector<std::uint32_t> sizes(tree.size(), 1);
  for (std::size_t node = tree.size() - 1; node > 0; --node) {
    sizes[index_of(tree.parent(static_cast<StackId>(node)))] += sizes[node];
  }
  // Once a node has its place, its size gives way to the next free place below it.
  std::vector<std::uint32_t>& next_free = sizes;
  std::vector<std::uint32_t> places(tree.size());
  next_free.front() = 1;
  for (std::size_t node = 1; node < tree.size(); ++node) {
    std::uint32_t& free_place = next_free[index_of(tree.parent(static_cast<StackId>(node)))];
    places[node] = free_place;
    free_place += sizes[node];
    next_free[node] = places[node] + 1;
  }
  return places;
}

FrameKind kind_without_inlining(FrameType type) {
  type.inlined = false;
  return type.kind();
}

class Encoder {
 public:
  explicit Encoder(const Profile& profile) : profile_(profile), needs_symbols_(profile.modules().size()) {}

  std::string encode() && {
    add_header();
    add_samples();
    add_mappings();
    bytes_ += locations_bytes_;
    bytes_ += functions_bytes_;
    for (std::size_t index = 0; index < strings_.size(); ++index) {
      const std::string_view raw = strings_[static_cast<StringId>(index)];
      const std::string text = valid_utf8(raw);
      message_.add_string(ProfileField::string_table, text);
      if (text != raw) message_.add_bytes(ProfileField::raw_string, raw.data(), raw.size());
    }
    return std::move(bytes_);
  }

 private:
  using Rows = std::span<const std::uint32_t>;

  std::int64_t text(std::string_view value) { return static_cast<std::int64_t>(strings_.intern(value)); }
  std::int64_t text(StringId id) { return text(profile_.string(id)); }

  void add_value_type(ProfileField field, std::string_view type, std::string_view unit) {
    pbf_builder<ValueTypeField> value_type(message_, field);
    value_type.add_int64(ValueTypeField::type, text(type));
    value_type.add_int64(ValueTypeField::unit, text(unit));
  }

  void add_header() {
    for (const Metric& metric : profile_.metrics()) {
      add_value_type(ProfileField::sample_type, metric.name, scaled_unit(metric));
    }
    const Metric& shown = profile_.metric(profile_.default_metric());
    const Metadata& metadata = profile_.metadata();
    message_.add_int64(ProfileField::default_sample_type, text(shown.name));
    if (metadata.start_time != 0) message_.add_int64(ProfileField::time_nanos, metadata.start_time);
    if (metadata.duration != 0) message_.add_int64(ProfileField::duration_nanos, metadata.duration);
    add_value_type(ProfileField::period_type, shown.name, scaled_unit(shown));
    if (metadata.frequency_hz > 0 && scaled_unit(shown) == kNanosecondsUnit) {
      message_.add_int64(ProfileField::period, kNanosPerSecond / metadata.frequency_hz);
    }
    for (const std::string& comment : comments_for(profile_))
      message_.add_int64(ProfileField::comment, text(comment));
  }

  // The rows of one stack, thread and label set share a Sample.
  void add_samples() {
    const std::vector<std::uint32_t> places = depth_first_places(profile_.stacks());
    const auto key = [&](std::uint32_t row) {
      return std::tuple(places[index_of(profile_.row_stacks()[row])], profile_.row_threads()[row],
                        profile_.row_labels(row));
    };
    std::vector<std::uint32_t> rows(profile_.row_count());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, key);
    for (auto first = rows.begin(); first != rows.end();) {
      const auto last =
          std::find_if(first, rows.end(), [&](std::uint32_t row) { return key(row) != key(*first); });
      add_sample({first, last});
      first = last;
    }
  }

  void add_sample(Rows rows) {
    pbf_builder<SampleField> sample(message_, ProfileField::sample);
    const Thread& thread = profile_.thread(profile_.row_threads()[rows.front()]);
    profile_.stacks().frames_of(profile_.row_stacks()[rows.front()], frames_);
    const bool named = thread.name != StringId::empty;
    const bool rooted = named && !frames_.empty() &&
                        profile_.frame(frames_.front()) ==
                            Frame{.function = thread.name, .type = {.role = FrameRole::thread}};
    add_stack(sample, std::span(frames_).subspan(rooted ? 1 : 0));
    if (named && !rooted) sample.add_bool(SampleField::no_thread_frame, true);
    add_labels(sample, thread, profile_.labels(profile_.row_labels(rows.front())));
    numbers_.clear();
    for (std::size_t metric = 0; metric < profile_.metrics().size(); ++metric) {
      const auto values = profile_.row_values(static_cast<MetricId>(metric));
      numbers_.push_back(0);
      for (const std::uint32_t row : rows) numbers_.back() += values[row];
    }
    sample.add_packed_int64(SampleField::value, numbers_.begin(), numbers_.end());
    if (profile_.has_times()) add_timed_rows(sample, rows);
  }

  void add_stack(pbf_builder<SampleField>& sample, std::span<const FrameId> frames) {
    numbers_.clear();
    while (!frames.empty()) {
      // A location is a function and those inlined into it.
      std::size_t size = 1;
      const LocationId location = profile_.frame(frames.front()).location;
      while (size < std::min(frames.size(), limits::kNestingDepth) &&
             profile_.frame(frames[size]).type.inlined && profile_.frame(frames[size]).location == location) {
        ++size;
      }
      numbers_.push_back(location_of(frames.first(size)));
      frames = frames.subspan(size);
    }
    sample.add_packed_int64(SampleField::location_id, numbers_.rbegin(), numbers_.rend());
  }

  void add_labels(pbf_builder<SampleField>& sample, const Thread& thread, const LabelSet& labels) {
    const auto add = [&](std::string_view key, LabelField field, std::int64_t value) {
      if (value == 0) return;
      pbf_builder<LabelField> label(sample, SampleField::label);
      label.add_int64(LabelField::key, text(key));
      label.add_int64(field, value);
    };
    add(kThreadLabel, LabelField::text, text(thread.name));
    add(kProcessLabel, LabelField::text, text(thread.process));
    add(kCgroupLabel, LabelField::text, text(thread.cgroup));
    add(kPidLabel, LabelField::number, thread.pid);
    add(kTidLabel, LabelField::number, thread.tid);
    const auto& of_profile = profile_.metadata().labels;
    for (const Label& label : labels) {
      const auto common = of_profile.find(std::string(profile_.string(label.key)));
      if (common != of_profile.end() && common->second == profile_.string(label.text)) continue;
      pbf_builder<LabelField> message(sample, SampleField::label);
      message.add_int64(LabelField::key, text(label.key));
      if (label.text != StringId::empty) message.add_int64(LabelField::text, text(label.text));
      if (label.number != 0) message.add_int64(LabelField::number, label.number);
      if (label.unit != StringId::empty) message.add_int64(LabelField::unit, text(label.unit));
    }
  }

  void add_timed_rows(pbf_builder<SampleField>& sample, Rows rows) {
    numbers_.clear();
    std::uint64_t previous = 0;
    for (const std::uint32_t row : rows) {
      const auto time = static_cast<std::uint64_t>(profile_.row_times()[row]);
      numbers_.push_back(static_cast<std::int64_t>(time - std::exchange(previous, time)));
    }
    sample.add_packed_sint64(SampleField::times, numbers_.begin(), numbers_.end());
    for (std::size_t metric = 0; metric < profile_.metrics().size(); ++metric) {
      const auto values = profile_.row_values(static_cast<MetricId>(metric));
      if (std::ranges::all_of(rows, [&](std::uint32_t row) { return values[row] == values[rows.front()]; }))
        continue;
      numbers_.assign(1, static_cast<std::int64_t>(metric));
      for (const std::uint32_t row : rows) numbers_.push_back(values[row]);
      sample.add_packed_int64(SampleField::row_values, numbers_.begin(), numbers_.end());
    }
  }

  std::int64_t location_of(std::span<const FrameId> frames) {
    StackId group = StackId::root;
    for (const FrameId frame : frames) group = groups_.child(group, frame);
    location_ids_.resize(groups_.size());
    std::int64_t& id = location_ids_[index_of(group)];
    if (id == 0) add_location(id = ++location_count_, frames);
    return id;
  }

  void add_location(std::int64_t id, std::span<const FrameId> frames) {
    pbf_builder<ProfileField> locations(locations_bytes_);
    pbf_builder<LocationField> location(locations, ProfileField::location);
    const Frame& outermost = profile_.frame(frames.front());
    const ModuleId module = outermost.module;
    const Location& place = profile_.location(outermost.location);
    location.add_int64(LocationField::id, id);
    if (module != ModuleId::none) location.add_uint64(LocationField::mapping_id, index_of(module));
    if (place.address != 0) location.add_uint64(LocationField::address, place.address);
    if (place.function_start != 0) location.add_uint64(LocationField::function_start, place.function_start);
    if (place.address != 0 && outermost.unsymbolized) needs_symbols_[index_of(module)] = true;
    for (std::size_t index = frames.size(); index-- > 0;) {
      const Frame& frame = profile_.frame(frames[index]);
      pbf_builder<LineField> line(location, LocationField::line);
      line.add_uint64(LineField::function_id, function_of(frame));
      if (frame.line != 0) line.add_uint64(LineField::line, frame.line);
      const FrameKind implied = index == 0 ? kind_of_module(profile_.string(profile_.module(module).path))
                                           : kind_of_inlined_code(profile_.frame(frames[index - 1]).type);
      const FrameKind kind = kind_without_inlining(frame.type);
      if (kind != implied) line.add_uint64(LineField::kind, index_of(kind));
      if (index == 0 && frame.type.inlined) line.add_bool(LineField::inlined, true);
      if (frame.type.in_interpreter) line.add_bool(LineField::in_interpreter, true);
      if (kind == FrameKind::waker && frame.type.privilege == Privilege::kernel)
        line.add_bool(LineField::kernel_waker, true);
      if (frame.module != module) line.add_uint64(LineField::mapping_id, index_of(frame.module));
    }
  }

  std::uint64_t function_of(const Frame& frame) {
    const auto [entry, is_new] =
        function_ids_.try_emplace({frame.function, frame.file}, function_ids_.size() + 1);
    if (is_new) {
      pbf_builder<ProfileField> functions(functions_bytes_);
      pbf_builder<FunctionField> function(functions, ProfileField::function);
      function.add_uint64(FunctionField::id, entry->second);
      function.add_int64(FunctionField::name, text(frame.function));
      if (frame.file != StringId::empty) function.add_int64(FunctionField::filename, text(frame.file));
    }
    return entry->second;
  }

  void add_mappings() {
    std::vector<std::size_t> ids(profile_.modules().size() - 1);
    std::iota(ids.begin(), ids.end(), 1);
    // pprof takes the first mapping for the program, whose file may be named on its command line.
    std::ranges::stable_sort(ids, std::greater(), [&](std::size_t id) {
      const std::string_view path = profile_.string(profile_.modules()[id].path);
      return std::pair(path.starts_with('/') && !is_shared_library(module_basename(path)),
                       bool(needs_symbols_[id]));
    });
    for (const std::size_t id : ids) {
      const Module& module = profile_.modules()[id];
      pbf_builder<MappingField> mapping(message_, ProfileField::mapping);
      mapping.add_uint64(MappingField::id, id);
      if (module.range != AddressRange()) {
        mapping.add_uint64(MappingField::memory_start, module.range.start);
        mapping.add_uint64(MappingField::memory_limit, module.range.limit);
        mapping.add_uint64(MappingField::file_offset, module.range.file_offset);
      }
      mapping.add_int64(MappingField::filename, text(module.path));
      mapping.add_int64(MappingField::build_id, text(module.build_id));
      if (needs_symbols_[id]) continue;
      // These keep other tools from looking for the binaries.
      for (const MappingField done : {MappingField::has_functions, MappingField::has_filenames,
                                      MappingField::has_line_numbers, MappingField::has_inline_frames}) {
        mapping.add_bool(done, true);
      }
    }
  }

  const Profile& profile_;
  std::vector<bool> needs_symbols_;  // by module: it has an address that another tool could look up
  std::string bytes_;
  pbf_builder<ProfileField> message_{bytes_};
  std::string locations_bytes_;
  std::string functions_bytes_;
  StringTable strings_;
  StackTree groups_;                        // the frames of each location
  std::vector<std::int64_t> location_ids_;  // by group
  std::int64_t location_count_ = 0;
  absl::flat_hash_map<std::pair<StringId, StringId>, std::uint64_t> function_ids_;
  std::vector<FrameId> frames_;
  std::vector<std::int64_t> numbers_;
};

std::string gzip(std::string_view bytes) {
  const int level = bytes.size() < (std::size_t{4} << 20) ? 9 : 6;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
  packed.resize(
      libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(), packed.data(), packed.size()));
  return packed;
}

}  // namespace
}  // namespace pprof

void write_pprof(const Profile& profile, Sink& sink) {
  sink.write(pprof::gzip(pprof::Encoder(profile).encode()));
}

}  // namespace flamewright
