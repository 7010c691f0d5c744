#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/base/time.hpp"
#include "analyzer/formats/input/document.hpp"
#include "analyzer/formats/kinds.hpp"
#include "analyzer/formats/pprof/comments.hpp"
#include "analyzer/formats/pprof/fields.hpp"
#include "analyzer/formats/pprof/pprof.hpp"
#include "analyzer/formats/pprof/schema.hpp"
#include "analyzer/formats/pprof/signed_rows.hpp"

namespace flamewright {
namespace pprof {
namespace {

// A node of the stack tree, and the room that its array keeps to grow in.
constexpr std::size_t kBytesPerCallPath = 16;

template <class Value>
const Value& find_by_id(const absl::flat_hash_map<std::int64_t, Value>& table, std::int64_t id,
                        std::string_view what) {
  const auto found = table.find(id);
  if (found == table.end()) throw damaged(fmt::format("{} {} is missing", what, id));
  return found->second;
}

struct NegativeValue : std::exception {};

// Fields may come in any order, so each table is a pass of its own over the file.
class Decoder {
 public:
  // Without `signed_rows`, decode() throws NegativeValue at the first.
  Decoder(Reading& reading, std::string_view file, SignedRows* signed_rows = nullptr)
      : reading_(reading), builder_(reading.builder), file_(file), signed_rows_(signed_rows) {}

  void decode() {
    read_strings();
    read_header();
    for_each_in(file_, ProfileField::mapping, [this](std::string_view bytes) { read_mapping(bytes); });
    for_each_in(file_, ProfileField::function, [this](std::string_view bytes) { read_function(bytes); });
    for_each_in(file_, ProfileField::location, [this](std::string_view bytes) { read_location(bytes); });
    for_each_in(file_, ProfileField::sample, [this](std::string_view bytes) { read_sample(bytes); });
    std::ranges::stable_sort(timed_rows_, {}, &TimedRow::time);
    for (const TimedRow& row : timed_rows_) {
      builder_.add_row(row.stack, row.thread, std::span(timed_values_).subspan(row.values, metric_count_),
                       row.time, row.labels);
    }
  }

 private:
  struct TimedRow {
    std::int64_t time;
    StackId stack;
    ThreadId thread;
    LabelSetId labels;
    std::size_t values;  // where they start in timed_values_
  };

  std::string_view text(std::int64_t index) const {
    if (index < 0 || index >= std::ssize(strings_)) throw damaged(fmt::format("string {} is missing", index));
    return strings_[static_cast<std::size_t>(index)];
  }

  template <class Field>
  std::string_view text_in(std::string_view message, Field field) const {
    return text(number_in(message, field));
  }

  template <class Field>
  std::uint64_t address_in(std::string_view message, Field field) const {
    return reading_.options.addresses ? static_cast<std::uint64_t>(number_in(message, field)) : 0;
  }

  Metric metric_in(std::string_view value_type) const {
    return metric_from(text_in(value_type, ValueTypeField::type), text_in(value_type, ValueTypeField::unit));
  }

  // Many samples may name one long string, which is then hashed only once.
  template <class Field>
  StringId string_in(std::string_view message, Field field) {
    const std::int64_t index = number_in(message, field);
    const std::string_view value = text(index);
    StringId& id = string_ids_[static_cast<std::size_t>(index)];
    if (id == StringId::empty) id = builder_.string(value);
    return id;
  }

  // A byte or two of the file can stand for a string, a row, or a thousand inlined frames.
  void check_room(std::uint64_t count, std::size_t bytes_each) const {
    check_expansion(count * bytes_each, reading_.input.stored_position());
  }

  void read_strings() {
    std::size_t count = 0;
    for_each_in(file_, ProfileField::string_table, [&](std::string_view) { ++count; });
    check_room(count, sizeof(std::string_view) + sizeof(StringId));
    strings_.reserve(count);
    string_ids_.resize(count);
    for (Fields<ProfileField> fields(file_); fields.next();) {
      if (fields.field() == ProfileField::string_table) strings_.push_back(fields.bytes());
      if (fields.field() == ProfileField::raw_string && !strings_.empty()) strings_.back() = fields.bytes();
    }
  }

  void read_header() {
    Metadata& metadata = builder_.metadata();
    std::vector<Metric> metrics;
    std::vector<std::int64_t> comment_ids;
    Metric period_type;
    std::int64_t period = 0;
    std::string_view default_name;
    for (Fields<ProfileField> fields(file_); fields.next();) {
      const ProfileField field = fields.field();
      if (field == ProfileField::sample_type) metrics.push_back(metric_in(fields.bytes()));
      if (field == ProfileField::time_nanos) metadata.start_time = std::max<std::int64_t>(fields.number(), 0);
      if (field == ProfileField::duration_nanos)
        metadata.duration = std::max<std::int64_t>(fields.number(), 0);
      if (field == ProfileField::period_type) period_type = metric_in(fields.bytes());
      if (field == ProfileField::period) period = fields.number();
      if (field == ProfileField::comment) fields.append_numbers(comment_ids, limits::kComments);
      if (field == ProfileField::default_sample_type) default_name = text(fields.number());
      if (metrics.size() > limits::kMetrics) throw too_many_metrics();
    }
    if (!apply_comments(comments_among(comment_ids), metadata, metrics)) {
      if (period > 0 && period_type.unit == kNanosecondsUnit)
        metadata.frequency_hz = (kNanosPerSecond + period / 2) / period;
      guess_sample_count(metrics);
    }
    // A difference of two counts of samples says nothing of the noise.
    if (signed_rows_ != nullptr) {
      for (Metric& metric : metrics) metric.sample_count.reset();
    }
    add_metrics(metrics, default_name);
  }

  // Each once: a comment becomes a copy of its string.
  std::vector<std::string_view> comments_among(const std::vector<std::int64_t>& ids) const {
    if (ids.size() > limits::kComments) {
      throw Error({}, fmt::format("is over the limit of {} comments", with_commas(limits::kComments)),
                  "Check that the file is a profile.");
    }
    std::vector<std::string_view> comments;
    absl::flat_hash_set<std::int64_t> seen;
    for (const std::int64_t id : ids) {
      if (seen.insert(id).second) comments.push_back(text(id));
    }
    return comments;
  }

  static void guess_sample_count(std::vector<Metric>& metrics) {
    const auto count = std::ranges::find_if(metrics, [](const Metric& metric) {
      return (metric.name == "samples" || metric.name == "sample") && metric.unit == kCountUnit;
    });
    if (count == metrics.end()) return;
    for (Metric& metric : metrics) metric.sample_count = static_cast<MetricId>(count - metrics.begin());
  }

  void add_metrics(const std::vector<Metric>& metrics, std::string_view default_name) {
    if (metrics.empty()) throw damaged("it does not say what it measures");
    metric_count_ = metrics.size();
    for (const Metric& metric : metrics) builder_.add_metric(metric);
    const auto last = static_cast<MetricId>(metric_count_ - 1);
    builder_.set_default_metric(builder_.peek().find_metric(default_name).value_or(last));
  }

  void read_mapping(std::string_view bytes) {
    const AddressRange range{address_in(bytes, MappingField::memory_start),
                             address_in(bytes, MappingField::memory_limit),
                             address_in(bytes, MappingField::file_offset)};
    modules_[number_in(bytes, MappingField::id)] = builder_.module(
        text_in(bytes, MappingField::filename), text_in(bytes, MappingField::build_id), range);
  }

  void read_function(std::string_view bytes) {
    StringId name = string_in(bytes, FunctionField::name);
    if (name == StringId::empty) name = string_in(bytes, FunctionField::system_name);
    const auto [demangled, is_new] = function_names_.try_emplace(name);
    if (is_new) demangled->second = reading_.function_name(builder_.peek().string(name));
    functions_[number_in(bytes, FunctionField::id)] = {.function = demangled->second,
                                                       .file = string_in(bytes, FunctionField::filename)};
  }

  // Some profilers name mappings that they do not write.
  ModuleId module_of(std::int64_t id) const {
    const auto found = modules_.find(id);
    return found == modules_.end() ? ModuleId::none : found->second;
  }

  void read_location(std::string_view bytes) {
    const std::int64_t mapping = number_in(bytes, LocationField::mapping_id);
    const std::string_view path = builder_.peek().string(builder_.peek().module(module_of(mapping)).path);
    std::vector<std::string_view> lines;
    for_each_in(bytes, LocationField::line, [&](std::string_view line) {
      if (lines.size() == limits::kNestingDepth) throw nested_too_deeply();
      lines.push_back(line);
    });
    if (lines.empty()) lines.emplace_back();
    const LocationId location =
        builder_.location({address_in(bytes, LocationField::address),
                           static_cast<std::uint64_t>(number_in(bytes, LocationField::function_start))});
    FrameType implied = FrameType::of(kind_of_module(path));
    std::vector<FrameId> frames;
    for (; !lines.empty(); lines.pop_back()) {
      const std::string_view line = lines.back();
      const std::int64_t function = number_in(line, LineField::function_id);
      Frame frame = function != 0 ? find_by_id(functions_, function, "function")
                                  : Frame{.function = builder_.string(placeholder_name(path))};
      frame.module = module_of(number_in(line, LineField::mapping_id, mapping));
      frame.line = static_cast<std::uint32_t>(
          std::clamp<std::int64_t>(number_in(line, LineField::line), 0, UINT32_MAX));
      frame.location = location;
      const auto kind = static_cast<std::uint64_t>(number_in(line, LineField::kind, -1));
      const bool inlined_in_1_0 = kind == index_of(FrameKind::inlined);
      frame.type =
          kind >= kFrameKinds || inlined_in_1_0 ? implied : FrameType::of(static_cast<FrameKind>(kind));
      if (number_in(line, LineField::kernel_waker) != 0) frame.type.privilege = Privilege::kernel;
      frame.type.inlined = inlined_in_1_0 || !frames.empty() || number_in(line, LineField::inlined) != 0;
      frame.type.in_interpreter = number_in(line, LineField::in_interpreter) != 0;
      const Profile& made = builder_.peek();
      frame.unsymbolized =
          is_code(frame.kind()) &&
          looks_like_placeholder(made.string(frame.function), made.string(made.module(frame.module).path));
      frames.push_back(builder_.frame(frame));
      implied = FrameType::of(kind_of_inlined_code(frame.type));
    }
    locations_[number_in(bytes, LocationField::id)] = std::move(frames);
  }

  void read_label(std::string_view bytes, Thread& thread) {
    const std::string_view key = text_in(bytes, LabelField::key);
    const StringId text = string_in(bytes, LabelField::text);
    const std::int64_t number = number_in(bytes, LabelField::number);
    const bool is_text = text != StringId::empty;
    const bool is_id = number != 0 && number == static_cast<std::int32_t>(number);
    if (is_text && key == kThreadLabel) {
      thread.name = text;
    } else if (is_text && (key == kProcessLabel || key == kCgroupLabel)) {
      (key == kProcessLabel ? thread.process : thread.cgroup) = text;
    } else if (is_id && (key == kPidLabel || key == kTidLabel)) {
      (key == kPidLabel ? thread.pid : thread.tid) = static_cast<std::int32_t>(number);
    } else {
      if (key == "thread_name" || key == "thread name") thread.name = text;
      check_room(labels_.size(), sizeof(Label));
      labels_.push_back(
          {string_in(bytes, LabelField::key), text, number, string_in(bytes, LabelField::unit)});
    }
  }

  void read_times(const Fields<SampleField>& fields) {
    const std::size_t rows =
        timed_rows_.size() + times_.size() + (fields.is_bytes() ? count_numbers(fields.bytes()) : 1);
    const std::size_t row_bytes = sizeof(TimedRow) + metric_count_ * sizeof(std::int64_t);
    check_room(rows, row_bytes);
    if (rows * metric_count_ * sizeof(std::int64_t) > limits::kDocumentBytes) throw document_too_large();
    fields.append_numbers(times_, rows);
  }

  void read_sample(std::string_view bytes) {
    location_ids_.clear();
    values_.clear();
    times_.clear();
    labels_.clear();
    Thread owner;
    bool rooted = true;
    for (Fields<SampleField> fields(bytes); fields.next();) {
      const SampleField field = fields.field();
      if (field == SampleField::location_id) fields.append_numbers(location_ids_, limits::kStackDepth);
      if (field == SampleField::value) fields.append_numbers(values_, metric_count_);
      if (field == SampleField::label) read_label(fields.bytes(), owner);
      if (field == SampleField::no_thread_frame) rooted = false;
      if (field == SampleField::times && reading_.options.detail == RowDetail::per_sample) read_times(fields);
    }
    if (values_.size() != metric_count_) throw damaged("a sample has the wrong number of values");
    const ThreadId thread = builder_.thread(owner);
    const LabelSetId labels = labels_.empty() ? LabelSetId::none : builder_.labels(labels_);
    StackId stack = rooted ? builder_.thread_root(thread) : StackId::root;
    std::size_t depth = 0;
    std::ranges::reverse(location_ids_);
    for (const std::int64_t id : location_ids_) {
      const std::vector<FrameId>& frames = find_by_id(locations_, id, "location");
      depth += frames.size();
      if (depth > limits::kStackDepth) throw stack_too_deep();
      for (const FrameId frame : frames) stack = builder_.stack(stack, frame);
    }
    check_room(builder_.peek().stacks().size(), kBytesPerCallPath);
    if (signed_rows_ != nullptr) return signed_rows_->add(stack, thread, labels, values_);
    if (std::ranges::min(values_) < 0) throw NegativeValue();
    if (times_.empty()) return builder_.add_row(stack, thread, values_, std::nullopt, labels);
    split_into_rows(bytes, stack, thread, labels);
  }

  void split_into_rows(std::string_view sample, StackId stack, ThreadId thread, LabelSetId labels) {
    const std::size_t first = timed_values_.size();
    std::uint64_t time = 0;
    for (const std::int64_t step : times_) {
      time += static_cast<std::uint64_t>(protozero::decode_zigzag64(static_cast<std::uint64_t>(step)));
      timed_rows_.push_back({static_cast<std::int64_t>(time), stack, thread, labels, timed_values_.size()});
      for (const std::int64_t sum : values_) timed_values_.push_back(sum / std::ssize(times_));
    }
    for (Fields<SampleField> fields(sample); fields.next();) {
      if (fields.field() != SampleField::row_values) continue;
      std::vector<std::int64_t> column;
      fields.append_numbers(column, times_.size() + 1);
      if (column.size() != times_.size() + 1 || static_cast<std::size_t>(column.front()) >= metric_count_) {
        throw damaged("a sample's values do not match its times");
      }
      for (std::size_t row = 0; row < times_.size(); ++row) {
        timed_values_[first + row * metric_count_ + static_cast<std::size_t>(column.front())] =
            column[row + 1];
      }
    }
    bool overflows = false;
    for (std::size_t index = first; index < timed_values_.size(); ++index) {
      std::int64_t& left = values_[(index - first) % metric_count_];
      overflows = __builtin_sub_overflow(left, timed_values_[index], &left) || overflows;
    }
    if (overflows || std::ranges::count(values_, 0) != std::ssize(values_)) {
      throw damaged("a sample's rows do not add up to it");
    }
  }

  Reading& reading_;
  ProfileBuilder& builder_;
  std::string_view file_;
  SignedRows* signed_rows_;
  std::vector<std::string_view> strings_;
  std::vector<StringId> string_ids_;  // empty until needed
  std::size_t metric_count_ = 0;
  absl::flat_hash_map<std::int64_t, ModuleId> modules_;
  // By symbol, since many functions may share a long one.
  absl::flat_hash_map<StringId, StringId> function_names_;
  absl::flat_hash_map<std::int64_t, Frame> functions_;
  absl::flat_hash_map<std::int64_t, std::vector<FrameId>> locations_;  // outermost first
  std::vector<TimedRow> timed_rows_;
  std::vector<std::int64_t> timed_values_;
  // Of the sample being read:
  LabelSet labels_;
  std::vector<std::int64_t> location_ids_;
  std::vector<std::int64_t> values_;
  std::vector<std::int64_t> times_;
};

// Negative values are rare, so a file is read the slower way only once one has turned up.
void decode_file(Reading& reading, std::string_view file) {
  try {
    Decoder(reading, file).decode();
  } catch (const NegativeValue&) {
    reading.builder = ProfileBuilder(RowDetail::summed);
    SignedRows rows;
    Decoder(reading, file, &rows).decode();
    rows.finish(reading);
  }
}

}  // namespace
}  // namespace pprof

bool sniff_pprof(std::string_view head) {
  using pprof::ProfileField;
  // There is no magic number. Text can pass for a field or two, but it lacks the small bytes of inner tags.
  if (std::ranges::none_of(head.substr(0, 64), [](char byte) { return byte == '\0' || byte == '\x08'; }))
    return false;
  int known = 0;
  try {
    for (pprof::Fields<ProfileField> fields(head); known < 8 && fields.next(); ++known) {
      const ProfileField field = fields.field();
      if (field == ProfileField::raw_string && known > 0) continue;
      if (field > ProfileField::last_standard) return false;
      const bool nested = field <= ProfileField::string_table || field == ProfileField::period_type;
      if (field != ProfileField::comment && !(nested ? fields.is_bytes() : fields.is_number())) return false;
    }
  } catch (const protozero::end_of_buffer_exception&) {
    return known >= 2;
  } catch (const protozero::exception&) {
    return false;
  }
  return known >= 2;
}

void read_pprof(Reading& reading) {
  const Document file(reading.input);
  if (reading.input.stream().cut_off()) throw pprof::damaged("the compressed data ends early");
  try {
    pprof::decode_file(reading, file.bytes());
  } catch (const protozero::exception& error) {
    throw pprof::damaged(error.what());
  }
}

}  // namespace flamewright
