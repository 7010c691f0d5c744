#include "analyzer/formats/perf_script/layout.hpp"

#include "analyzer/formats/chunks.hpp"
#include "analyzer/formats/input/scan.hpp"
#include "analyzer/formats/perf_script/lines.hpp"

namespace flamewright::perf_script {
namespace {

// As perf prints a frame of a call graph: a tab, and the address in 16 columns.
bool is_padded_frame(std::string_view line) {
  constexpr std::size_t kAddressEnd = 17;
  return line.starts_with('\t') && line.size() >= kAddressEnd &&
         scan::all_hex_digits(scan::trim_start(line.substr(0, kAddressEnd)));
}

// What the lines of a head look like.
struct Census {
  int lines = 0;
  int sure_samples = 0;
  int bare_frames = 0;
  int frames = 0;
  int frames_with_modules = 0;

  void count_frame(std::string_view text) {
    const auto frame = parse_frame(text);
    frames += frame ? 1 : 0;
    frames_with_modules += frame && frame->has_module_field ? 1 : 0;
  }

  void count(std::string_view line, std::string_view next) {
    ++lines;
    if (const auto header = line.starts_with('\t') ? std::nullopt : parse_sure_header(line)) {
      const bool alone = header->time && !(header->event.empty() && header->record.empty());
      const auto following = parse_frame(next);
      const bool framed = following && (following->has_module_field || scan::is_blank(next.front()));
      sure_samples += alone || framed || !header->frame.empty() ? 1 : 0;
      return count_frame(header->frame);
    }
    // Folded stacks may be indented, and have their weights lined up.
    const bool folded = scan::contains(line, ";") && scan::is_digit(line.back());
    const std::string_view frame =
        line.starts_with(' ') && !folded ? parse_bare_header(line).frame : std::string_view();
    bare_frames += is_padded_frame(line) || !frame.empty() ? 1 : 0;
    count_frame(frame.empty() ? line : frame);
  }
};

}  // namespace

// A thread may be called "#2".
bool is_comment(std::string_view line) {
  return line.starts_with('#') && (line.starts_with("# ") || !parse_sure_header(line));
}

std::string_view take_preamble(std::string_view& text) {
  std::string_view rest = text;
  if (!scan::take_line(rest).starts_with("# ========") || !rest.starts_with("# captured on")) return {};
  const std::string_view preamble = text.substr(0, text.find("\n# ========") + 1);
  text.remove_prefix(preamble.size());
  return preamble;
}

std::optional<Layout> layout_of(std::string_view head) {
  constexpr int kEnoughLines = 500;
  const bool announced = !take_preamble(head).empty();
  Census census;
  while (!head.empty() && census.lines < kEnoughLines) {
    const std::string_view line = scan::trim_end(scan::take_line(head));
    if (!line.empty() && !is_comment(line)) census.count(line, head.substr(0, head.find('\n')));
  }
  const bool bare =
      census.sure_samples == 0 && census.bare_frames > 0 && census.bare_frames * 4 >= census.lines;
  if (census.sure_samples == 0 && !bare && !(announced && census.lines == 0)) return std::nullopt;
  return Layout{bare, census.frames_with_modules * 2 >= census.frames && census.frames > 0,
                announced || bare || (census.sure_samples + census.frames) * 2 >= census.lines};
}

std::size_t whole_samples(std::string_view text, const Layout& layout) {
  for (std::size_t end = whole_lines(text); end > 0;) {
    const std::size_t start = whole_lines(text.substr(0, end - 1));
    const std::string_view line = scan::trim_end(text.substr(start, end - 1 - start));
    if (line.empty()) return end;
    const bool header =
        !line.starts_with('\t') && !is_comment(line) &&
        (layout.bare_headers ? !parse_bare_header(line).frame.empty() : parse_sure_header(line).has_value());
    if (header) return start;
    end = start;
  }
  return 0;
}

void read_header_metadata(std::string_view head, Metadata& metadata) {
  for (std::string_view preamble = take_preamble(head); !preamble.empty();) {
    std::string_view value = scan::take_line(preamble);
    if (!scan::take_prefix(value, "#")) continue;
    const std::string_view key = scan::trim(scan::take_until(value, ':'));
    value = scan::trim(value);
    if (key == "hostname") metadata.host = value;
    if (key == "os release") metadata.kernel = value;
    if (key == "cpudesc") metadata.cpu_model = value;
    if (key == "cmdline") metadata.command = value;
    constexpr std::string_view kRate = "sample_freq } = ";
    if (key == "event" && metadata.frequency_hz == 0 && scan::contains(value, kRate) &&
        scan::contains(value, " freq = 1")) {
      value.remove_prefix(value.find(kRate) + kRate.size());
      metadata.frequency_hz = scan::integer<std::uint32_t>(scan::take_until(value, ',')).value_or(0);
    }
  }
}

}  // namespace flamewright::perf_script
