#include <array>
#include <optional>

#include "analyzer/formats/bpf_tools/bpf_tools.hpp"
#include "analyzer/formats/bpf_tools/printed_stack.hpp"
#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/weights.hpp"

namespace flamewright {
namespace {

constexpr std::string_view kOnCpuBanner = "Sampling at ";
constexpr std::string_view kOffCpuBanner = "Tracing off-CPU time (us)";

struct BccTask {
  std::string_view name;
  std::int32_t id;
};

// "    -                nginx (412)"
std::optional<BccTask> parse_bcc_task(std::string_view line) {
  line = scan::trim(line);
  if (scan::take_word(line) != "-") return std::nullopt;
  std::string_view id = scan::take_last_word(line);
  if (!scan::take_prefix(id, "(") || !scan::take_suffix(id, ")") || !scan::integer<std::int32_t>(id))
    return std::nullopt;
  if (line.size() > 2 && line.starts_with("b'") && line.ends_with('\''))
    line = line.substr(2, line.size() - 3);
  return BccTask{line, *scan::integer<std::int32_t>(id)};
}

// Each record is frames, innermost first, then the task, then the weight.
class BccReader {
 public:
  explicit BccReader(Reading& reading) : reading_(reading), rows_(reading) {
    const std::string_view head = reading.input.head();
    Metadata& metadata = reading.builder.metadata();
    const std::size_t banner = head.find(kOnCpuBanner);
    const bool announced = banner != std::string_view::npos || scan::contains(head, kOffCpuBanner);
    off_cpu_ = announced ? banner == std::string_view::npos : starts_in_scheduler(head);
    if (!announced) {
      reading.caution(
          "guessed-unit",
          off_cpu_ ? "the tool's first line is missing, so weights are taken for microseconds off the CPU"
                   : "the tool's first line is missing, so weights are taken for samples");
    }
    metadata.mode = off_cpu_ ? "off-cpu" : "cpu";
    reading.builder.add_metric(off_cpu_ ? Metric{"off-cpu", "microseconds"}
                                        : Metric{"samples", std::string(kCountUnit), 0, MetricId{}});
    if (banner == std::string_view::npos) return;
    std::string_view rate = head.substr(banner + kOnCpuBanner.size());
    const auto hertz = scan::integer<std::uint32_t>(scan::take_word(rate));
    if (hertz && rate.starts_with("Hertz")) metadata.frequency_hz = *hertz;
  }

  void add_line(std::string_view line, std::uint64_t number) {
    const std::string_view text = scan::trim_start(line);
    if (text.empty() || line.starts_with('#') || text == "^C") return;
    if (text.starts_with(kOnCpuBanner) || text.starts_with(kOffCpuBanner)) return;
    if (text.starts_with("WARNING: "))
      return reading_.caution("tool-warning", "BCC warned: " + std::string(text.substr(9, 200)));
    if (thread_) return add_weight(text, number);
    if (const auto task = parse_bcc_task(text)) {
      // profile prints the process's id, and offcputime the thread's.
      thread_ = reading_.builder.thread({.name = reading_.builder.string(task->name),
                                         .pid = off_cpu_ ? 0 : task->id,
                                         .tid = off_cpu_ ? task->id : 0});
    } else if (text == "--") {
      stack_.end_kernel_part();
    } else if (text.size() == line.size()) {
      return reading_.unread.add(number, line, "is not part of a stack");
    } else {
      stack_.add(text);
    }
    last_line_ = number;
  }

  void finish() {
    if (thread_ || stack_.size() > 0)
      reading_.unread.add(last_line_, "the file is cut off", "ends a stack without a weight");
    rows_.finish();
  }

 private:
  // Every stack of offcputime ends where the thread left the CPU.
  static bool starts_in_scheduler(std::string_view head) {
    int records = 0;
    int scheduled_out = 0;
    for (bool seen = false; !head.empty();) {
      const std::string_view line = scan::take_line(head);
      seen = seen || scan::contains(line, "finish_task_switch") || scan::trim(line) == "schedule" ||
             scan::contains(line, " schedule+") || scan::contains(line, "__schedule");
      if (!parse_bcc_task(line)) continue;
      ++records;
      scheduled_out += std::exchange(seen, false) ? 1 : 0;
    }
    return scheduled_out * 10 >= records * 9;
  }

  void add_weight(std::string_view text, std::uint64_t number) {
    if (const auto weight = parse_decimal(text); weight && weight->digits >= 0) {
      rows_.add(stack_.append_to(reading_.builder.thread_root(*thread_), reading_), *thread_, {&*weight, 1});
      reading_.lines_read += static_cast<std::int64_t>(stack_.size()) + 2;
    } else {
      reading_.unread.add(number, text, "should be the weight of the stack above it");
    }
    stack_ = {};
    thread_.reset();
  }

  Reading& reading_;
  DecimalRows rows_;
  bool off_cpu_ = false;
  PrintedStack stack_;
  std::optional<ThreadId> thread_;
  std::uint64_t last_line_ = 0;
};

}  // namespace

bool sniff_bcc(std::string_view head) {
  for (bool after_task = false; !head.empty();) {
    const std::string_view line = scan::trim(scan::take_line(head));
    if (line.empty()) continue;
    if (after_task && parse_decimal(line)) return true;
    after_task = parse_bcc_task(line).has_value();
  }
  return false;
}

void read_bcc(Reading& reading) {
  BccReader reader(reading);
  read_line_by_line(reading,
                    [&](std::string_view line, std::uint64_t number) { reader.add_line(line, number); });
  reader.finish();
}

}  // namespace flamewright
