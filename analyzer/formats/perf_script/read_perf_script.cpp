#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "analyzer/base/limits.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/events.hpp"
#include "analyzer/formats/input/piece_table.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/perf_script/call_graph_lines.hpp"
#include "analyzer/formats/perf_script/layout.hpp"
#include "analyzer/formats/perf_script/perf_script.hpp"

namespace flamewright {
namespace perf_script {
namespace {

// What the parsers of all threads add to, one at a time.
class Samples {
 public:
  Samples(Reading& reading, const PerfScriptDialect& dialect)
      : reading_(reading),
        builder_(reading.builder),
        dialect_(dialect),
        events_(reading, dialect.ignore_modifiers) {}

  struct Origin {
    ThreadId thread;
    StackId root;
  };

  Origin origin_of(const Header& header) {
    const PieceTable::Id id = thread_texts_.intern(header.thread_text);
    if (id < origins_.size()) return origins_[id];
    Thread thread{
        .name = builder_.string(header.thread), .pid = header.pid.value_or(0), .tid = header.tid.value_or(0)};
    // The idle task's pid of 0 would otherwise pass for an unknown one.
    if (header.pid == 0) thread.process = thread.name;
    const ThreadId added = builder_.thread(thread);
    return origins_.emplace_back(Origin{added, builder_.thread_root(added)});
  }

  FrameId frame_of(const FrameLine& line, const SourceLine& source) {
    const bool named = !line.symbol.empty() && line.symbol != "[unknown]";
    FrameType type = FrameType::of(line.kind());
    type.inlined = line.inlined || source.inlined;
    return builder_.frame({.function = named ? reading_.function_name(line.symbol)
                                             : builder_.string(dialect_.name_unknown(line)),
                           .module = builder_.module(line.module),
                           .file = builder_.string(source.file),
                           .line = source.line,
                           .type = type,
                           .unsymbolized = !named});
  }

  void add(const Header& header, StackId stack, ThreadId thread) {
    std::optional<std::int64_t> time;
    if (header.time) {
      if (!first_time_) first_time_ = header.time;
      time = *header.time - *first_time_;
      builder_.metadata().duration = std::max(builder_.metadata().duration, *time);
    }
    events_.add_sample(header.event, header.period, stack, thread, time);
  }

  // perf prints a stack's outermost frame last, and then an empty line. A sample with no such line that
  // starts where no other does has lost its callers.
  void note_ending(StringId outermost, bool unclosed) {
    constexpr std::int64_t kSamplesToJudgeBy = 8;
    if (index_of(outermost) >= starts_stacks_.size()) starts_stacks_.resize(index_of(outermost) + 1);
    last_is_doubtful_ = ++count_ > kSamplesToJudgeBy && unclosed && !starts_stacks_[index_of(outermost)];
    starts_stacks_[index_of(outermost)] = true;
  }

  // "PERF_RECORD_LOST lost 12"
  void add_record(std::string_view record) {
    if (record.starts_with("PERF_RECORD_LOST"))
      lost_ += scan::integer<std::uint32_t>(scan::take_last_word(record)).value_or(0);
  }

  void finish() {
    events_.finish();
    if (last_is_doubtful_) reading_.ends_abruptly = true;
    if (lost_ > 0) {
      reading_.caution("lost-records", fmt::format("perf lost {}", counted(lost_, "record")),
                       "Record at a lower rate, or with a larger -m.");
    }
  }

 private:
  Reading& reading_;
  ProfileBuilder& builder_;
  const PerfScriptDialect& dialect_;
  EventMetrics events_;
  PieceTable thread_texts_;
  std::vector<Origin> origins_{Origin{}};  // by thread text
  std::optional<std::int64_t> first_time_;
  std::int64_t lost_ = 0;
  std::int64_t count_ = 0;
  std::vector<bool> starts_stacks_;  // by a function's name
  bool last_is_doubtful_ = false;
};

// Frame lines repeat, so each distinct one is parsed once, and is a number from then on.
class SampleParser final : public ChunkParser {
 public:
  SampleParser(Reading& reading, Samples& samples, const Layout& layout)
      : reading_(reading), samples_(samples), layout_(layout) {}

  std::uint64_t parse(std::string_view text) override {
    constexpr std::size_t kMostRememberedLines = 1 << 20;  // JIT code has ever new addresses
    if (!known_ || known_->lines.size() > kMostRememberedLines) known_ = std::make_unique<Known>();
    found_.clear();
    frames_.clear();
    number_ = static_cast<std::uint64_t>(std::ranges::count(take_preamble(text), '\n'));
    PieceTable::Id previous = PieceTable::kStart;
    CallGraphLines call_graphs(known_->lines);
    headers_ = {};
    while (!text.empty()) {
      if (text.front() == '\t' && add_call_graph(call_graphs, text)) continue;
      ++number_;
      if (text.front() == '\t') {
        previous = known_->lines.next(text, '\n', previous);
        text.remove_prefix(known_->lines[previous].size() + 1);
        add_frame(previous, text);
      } else {
        const std::string_view line = scan::take_line(text);
        add_other_line(line, text);
      }
    }
    if (open_ && !header_gave_frame_) found_.back().unclosed = true;
    close_sample();
    return number_;
  }

  void commit(std::uint64_t lines_before) override {
    reading_.unread.take(unread_, lines_before);
    reading_.lines_read += std::ssize(found_) + std::ssize(frames_);
    known_->frames.resize(known_->lines.size(), kUnnamed);
    std::size_t first = 0;
    for (const Sample& sample : found_) {
      if (!sample.header.record.empty()) {
        samples_.add_record(sample.header.record);
        continue;
      }
      if (sample.frames_end - first > limits::kStackDepth) throw stack_too_deep();
      const auto [thread, root] = samples_.origin_of(sample.header);
      samples_.add(sample.header, stack_of(root, first, sample), thread);
      samples_.note_ending(
          sample.frames_end > first ? function_of(frames_[sample.frames_end - 1]) : StringId::empty,
          sample.unclosed);
      first = sample.frames_end;
    }
  }

 private:
  static constexpr auto kUnnamed = static_cast<FrameId>(UINT32_MAX);

  enum class Shape : std::uint8_t { unseen, frame, frame_lacking_module, other };

  struct Known {
    PieceTable lines;
    std::vector<Shape> shapes;    // by line
    std::vector<FrameId> frames;  // by line, when no source line follows it
    absl::flat_hash_map<std::pair<PieceTable::Id, PieceTable::Id>, FrameId> frames_with_source;
  };

  struct FrameLines {
    PieceTable::Id frame = PieceTable::kStart;
    PieceTable::Id source = PieceTable::kStart;
  };

  struct Sample {
    Header header;
    std::size_t frames_end;
    std::size_t shared = 0;  // outer frames that the sample before it has too
    bool unclosed = false;   // the text ends in its call graph
  };

  Shape shape_of(PieceTable::Id line) {
    if (line >= known_->shapes.size()) known_->shapes.resize(line + 1);
    Shape& shape = known_->shapes[line];
    if (shape != Shape::unseen) return shape;
    const auto frame = parse_frame(known_->lines[line]);
    const bool whole = frame && (frame->has_module_field || !layout_.modules);
    return shape = whole ? Shape::frame : frame ? Shape::frame_lacking_module : Shape::other;
  }

  // The usual sample, which has nothing but whole frames below its header. Otherwise false.
  bool add_call_graph(CallGraphLines& call_graphs, std::string_view& text) {
    if (!open_ || frames_.size() > sample_start_) return false;
    if (last_call_graph_ + 1 != found_.size()) call_graphs.forget();
    const std::size_t size = call_graphs.take(text).size();
    const auto ids = call_graphs.ids();
    if (size == 0 || !std::ranges::all_of(ids.subspan(call_graphs.shared()), [this](PieceTable::Id line) {
          return shape_of(line) == Shape::frame;
        })) {
      return false;
    }
    frames_.resize(sample_start_ + ids.size());
    std::ranges::transform(ids, frames_.rbegin(), [](PieceTable::Id line) { return FrameLines{line}; });
    found_.back().shared = call_graphs.shared();
    last_call_graph_ = found_.size();
    number_ += ids.size();
    text.remove_prefix(size);
    return true;
  }

  void add_frame(PieceTable::Id line, std::string_view following) {
    const Shape shape = shape_of(line);
    if (shape != Shape::frame) {
      const std::string_view text = scan::trim(known_->lines[line]);
      if (text.empty()) return close_sample();
      // An inlined frame has no module, and says so at the end of its source line.
      const auto source = parse_source(scan::take_line(following));
      if (shape == Shape::other || !source || !source->inlined)
        return unread_.add(number_, text, "is not a whole frame");
    }
    if (!open_) {
      if (!layout_.bare_headers)
        return unread_.add(number_, scan::trim(known_->lines[line]), "is a frame outside any sample");
      open_sample({});
    }
    if (header_gave_frame_) {
      frames_.pop_back();  // it was the data address, since a call graph follows
      header_gave_frame_ = false;
    }
    frames_.push_back({line});
  }

  void add_other_line(std::string_view line, std::string_view following) {
    scan::take_prefix(line, "\xef\xbb\xbf");  // left in the middle by joining files
    if (scan::trim_end(line).empty()) return close_sample();
    if (is_comment(line)) return;
    if (const auto header = headers_.parse(line)) return open_sample(*header);
    if (line.starts_with(" insn:") || line.starts_with(" ilen:") || line.starts_with(" ABI:"))
      return close_sample();
    // Tabs may have become spaces, or the indentation may be gone.
    if (open_ && !header_gave_frame_ && parse_frame(line))
      return add_frame(known_->lines.intern(line), following);
    if (open_ && frames_.size() > sample_start_ && parse_source(line)) {
      frames_.back().source = known_->lines.intern(line);
      return;
    }
    if (layout_.bare_headers) {
      const Header header = parse_bare_header(line);
      if (!header.frame.empty() || following.starts_with('\t')) return open_sample(header);
    }
    if (scan::trim_start(line).starts_with("PERF_RECORD_")) return;
    unread_.add(number_, line, "is neither a sample nor a frame");
  }

  void open_sample(const Header& header) {
    close_sample();
    found_.push_back({header, frames_.size()});
    open_ = header.record.empty();
    sample_start_ = frames_.size();
    header_gave_frame_ = !header.frame.empty() && parse_frame(header.frame);
    if (header_gave_frame_) frames_.push_back({known_->lines.intern(header.frame)});
  }

  void close_sample() {
    if (open_) found_.back().frames_end = frames_.size();
    open_ = header_gave_frame_ = false;
  }

  StackId stack_of(StackId root, std::size_t first, const Sample& sample) {
    path_.resize(root == path_.front() ? sample.shared + 1 : 1);
    path_.front() = root;
    for (std::size_t index = sample.frames_end - (path_.size() - 1); index > first; --index)
      path_.push_back(reading_.builder.stack(path_.back(), frame_of(frames_[index - 1])));
    return path_.back();
  }

  FrameId frame_of(FrameLines lines) {
    const bool plain = lines.source == PieceTable::kStart;
    FrameId& frame =
        plain ? known_->frames[lines.frame]
              : known_->frames_with_source.try_emplace({lines.frame, lines.source}, kUnnamed).first->second;
    if (frame == kUnnamed) {
      frame = samples_.frame_of(parse_frame(known_->lines[lines.frame]).value(),
                                plain ? SourceLine{} : parse_source(known_->lines[lines.source]).value());
    }
    return frame;
  }

  StringId function_of(FrameLines lines) { return reading_.builder.peek().frame(frame_of(lines)).function; }

  Reading& reading_;
  Samples& samples_;
  Layout layout_;
  std::unique_ptr<Known> known_;
  std::vector<StackId> path_{StackId::root};  // of the sample added last, by depth

  // Of the chunk at hand:
  std::vector<Sample> found_;
  std::vector<FrameLines> frames_;  // of each sample in turn, innermost first
  UnreadLines unread_;
  SureHeaders headers_;
  std::size_t last_call_graph_ = 0;  // the count of samples when add_call_graph() last took one
  std::uint64_t number_ = 0;
  std::size_t sample_start_ = 0;
  bool open_ = false;
  bool header_gave_frame_ = false;
};

}  // namespace
}  // namespace perf_script

Confidence sniff_perf_script(std::string_view head) {
  const auto layout = perf_script::layout_of(head);
  if (!layout) return Confidence::none;
  return layout->mostly_samples ? Confidence::likely : Confidence::doubtful;
}

void read_perf_script_as(Reading& reading, const PerfScriptDialect& dialect) {
  using namespace perf_script;
  const Layout layout = layout_of(reading.input.head()).value_or(Layout{});
  read_header_metadata(reading.input.head(), reading.builder.metadata());
  Samples samples(reading, dialect);
  read_in_chunks(reading, {[&](std::string_view text) { return whole_samples(text, layout); },
                           [&] { return std::make_unique<SampleParser>(reading, samples, layout); }});
  samples.finish();
}

void read_perf_script(Reading& reading) {
  read_perf_script_as(reading,
                      {[](const perf_script::FrameLine& line) { return placeholder_name(line.module); }});
}

}  // namespace flamewright
