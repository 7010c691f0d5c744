#include "analyzer/render/svg.hpp"

#include <fmt/format.h>

#include <deque>
#include <future>

#include "analyzer/base/text.hpp"
#include "analyzer/query/costs.hpp"
#include "analyzer/render/svg_page.hpp"

namespace flamewright {
namespace {

// In pixels. The script has the same two.
constexpr double kLabelInset = 3;
constexpr double kLeastOutlined = 3;

// `text` is valid UTF-8.
std::string fit_label(const std::string& text, double pixels, const SvgOptions& options) {
  const double room = (pixels - 2 * kLabelInset) / (options.font_size * options.font_width);
  const std::size_t length = count_characters(text);
  if (static_cast<double>(length) <= room) return text;
  if (room < 3) return {};
  const auto fitting = static_cast<std::size_t>(room);
  if (!options.keep_label_ends) return elide(text, fitting);
  std::size_t start = text.size();
  for (std::size_t kept = 1; kept < fitting;) kept += count_characters({&text[--start], 1});
  return "…" + text.substr(start);
}

class FrameWriter {
 public:
  FrameWriter(const SvgPage& page, const SvgOptions& options, std::int64_t total)
      : page_(page), options_(options), total_(total) {}

  std::string elements(std::span<const Box> boxes, const std::vector<FrameLook>& looks) {
    for (std::size_t index = 0; index < boxes.size(); ++index) add_element(boxes[index], looks[index]);
    return fmt::to_string(text_);
  }

 private:
  void add_element(const Box& box, const FrameLook& look) {
    const auto is_link = [](const auto& attribute) { return attribute.first == "xlink:href"; };
    const char tag = std::ranges::any_of(look.attributes, is_link) ? 'a' : 'g';
    add("{}<{}", options_.indented ? "    " : "", tag);
    for (const auto& [name, value] : look.attributes) add(R"( {}="{}")", name, escape_markup(value));
    add(">{}<title>{}</title>", child_break(),
        escape_markup(look.tooltip ? *look.tooltip : fmt::format("{} ({})", look.name, look.details)));
    add_rectangle(box, look);
    add_label(box, look);
    if (look.underline) add_underline(box, *look.underline);
    add("{}</{}>\n", options_.indented ? "\n    " : "", tag);
  }

  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(fmt::appender(text_), format, std::forward<Values>(values)...);
  }

  std::string_view child_break() const { return options_.indented ? "\n        " : ""; }
  double percent(std::int64_t weight) const { return 100 * share_of(weight, total_); }
  double pixels(std::int64_t weight) const { return page_.frames_width() * share_of(weight, total_); }
  int height() const { return std::max(1, options_.frame_height - 1); }

  void add_rectangle(const Box& box, const FrameLook& look) {
    add(R"svg({}<rect x="{:.4f}%" y="{}" width="{:.4f}%" height="{}" rx="2" fill="rgb({},{},{})" fg:x="{}" fg:w="{}")svg",
        child_break(), percent(box.x), page_.row_top(box.depth), percent(box.width), height(), look.fill.red,
        look.fill.green, look.fill.blue, box.x, box.width);
    if (look.kind != FrameKind::user) add(R"( fg:kind="{}")", kind_name(look.kind));
    if (look.sides) add(R"( fg:before="{:.6g}" fg:after="{:.6g}")", look.sides->first, look.sides->second);
    // Otherwise the script takes the name from the tooltip, up to its last bracket.
    if (look.tooltip || look.details.find('(') != std::string::npos)
      add(R"( fg:name="{}")", escape_markup(look.name));
    if (!look.label.empty() && look.label != look.name) add(R"( fg:label="{}")", escape_markup(look.label));
    if (!options_.outline && pixels(box.width) < kLeastOutlined) add(R"( stroke="none")");
    add("/>");
  }

  void add_label(const Box& box, const FrameLook& look) {
    add(R"({}<text x="{:.4f}%" dx="{}" y="{:.1f}")", child_break(), percent(box.x), kLabelInset,
        page_.row_top(box.depth) + height() / 2.0 + options_.font_size * 0.29);
    if (const Colour ink = label_colour(look.fill); ink != usual_ink_) add(R"( fill="{}")", ink.hex());
    const std::string whole = printable(look.label.empty() ? look.name : look.label);
    add(">{}</text>", escape_markup(fit_label(whole, pixels(box.width), options_)));
  }

  void add_underline(const Box& box, Colour colour) {
    add(R"({0}<line x1="{1:.4f}%" x2="{2:.4f}%" y1="{3}" y2="{3}" stroke="{4}"/>)", child_break(),
        percent(box.x), percent(box.x + box.width), page_.row_top(box.depth) + height() - 1, colour.hex());
  }

  const SvgPage& page_;
  const SvgOptions& options_;
  std::int64_t total_;
  Colour usual_ink_ = label_colour(kRootColour);
  fmt::memory_buffer text_;
};

}  // namespace

void write_svg(std::span<const Box> boxes, const std::function<FrameLook(const Box&)>& look_of,
               const SvgOptions& options, Sink& sink) {
  const std::int64_t total = boxes.empty() ? 0 : boxes.front().width;
  const SvgPage page(options, count_rows(boxes));
  sink.write(page.opening(total));
  // `look_of` stays on this thread, and others turn its batches into text.
  constexpr std::size_t kBatch = 1024, kBatchesAtOnce = 4;
  std::deque<std::future<std::string>> texts;
  while (!boxes.empty() || !texts.empty()) {
    if (boxes.empty() || texts.size() == kBatchesAtOnce) {
      sink.write(texts.front().get());
      texts.pop_front();
      continue;
    }
    const std::span<const Box> batch = boxes.first(std::min(boxes.size(), kBatch));
    boxes = boxes.subspan(batch.size());
    std::vector<FrameLook> looks;
    std::ranges::transform(batch, std::back_inserter(looks), std::cref(look_of));
    texts.push_back(
        std::async(boxes.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred,
                   [&page, &options, total, batch, looks = std::move(looks)] {
                     return FrameWriter(page, options, total).elements(batch, looks);
                   }));
  }
  sink.write(page.closing());
}

}  // namespace flamewright
