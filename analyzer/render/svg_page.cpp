#include "analyzer/render/svg_page.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"
#include "analyzer/base/wrap.hpp"
#include "analyzer/render/script.hpp"

namespace flamewright {
namespace {

constexpr int kDefaultWidth = 1200;
// Sentences are wrapped once, so they leave room for a window that is narrower.
constexpr int kFluidTextWidth = 900;
constexpr std::string_view kTextFont = "system-ui, 'Segoe UI', 'DejaVu Sans', sans-serif";
constexpr std::string_view kLabelFont = "'DejaVu Sans Mono', Menlo, Consolas, monospace";
// A generous mean for kTextFont, as a share of its size.
constexpr double kTextCharacterWidth = 0.56;

// Tells the script that a line belongs to the paragraph before it.
constexpr const char* kContinues = R"( fg:continues="true")";

constexpr std::string_view kStyle =
#include "flame_graph.css.inc"
    ;

}  // namespace

SvgPage::SvgPage(const SvgOptions& options, std::uint32_t rows)
    : options_(options),
      rows_(rows),
      width_(options.width.value_or(kDefaultWidth)),
      line_height_(options.font_size * 3 / 2 + 2) {
  const int text_width = options.width ? frames_width() : kFluidTextWidth;
  const auto columns = static_cast<std::size_t>(text_width / (kTextCharacterWidth * options.font_size));
  subtitle_lines_ = wrap_words(printable(options.subtitle), columns);
  int caveat_lines = 0;
  for (const std::string& caveat : options.caveats)
    caveat_lines += static_cast<int>(caveats_.emplace_back(wrap_words(printable(caveat), columns)).size());

  int y = title_y_ = kMargin + line_height_;
  subtitle_y_ = y + line_height_;
  y += static_cast<int>(subtitle_lines_.size()) * line_height_;
  legend_y_ = y += line_height_ + 2;
  // The details stay by the root, where a reader starts.
  if (options.inverted) details_y_ = y += line_height_;
  frames_y_ = y + kMargin;
  y = frames_y_ + static_cast<int>(rows) * options.frame_height;
  if (!options.inverted) details_y_ = y += line_height_;
  caveats_y_ = y + line_height_;
  height_ = y + caveat_lines * line_height_ + kMargin;
}

int SvgPage::row_top(std::uint32_t depth) const {
  return frames_y_ + static_cast<int>(options_.inverted ? depth : rows_ - 1 - depth) * options_.frame_height;
}

std::string SvgPage::id(std::string_view name) const {
  if (options_.inline_id.empty()) return std::string(name);
  return fmt::format("{}-{}", escape_markup(options_.inline_id), name);
}

std::string SvgPage::root_element() const {
  const bool standalone = options_.inline_id.empty();
  std::string text = standalone ? "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n" : "";
  text += fmt::format(
      R"(<svg version="1.1" width="{0}" height="{1}" viewBox="0 0 {0} {1}" xmlns="http://www.w3.org/2000/svg")"
      R"( xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:fg="http://github.com/jonhoo/inferno")"
      R"( class="flamewright" font-family="{2}" font-size="{3}" fill="{4}" fg:version="1" fg:row-height="{5}")"
      R"( fg:character-width="{6:.3f}" fg:match-colour="{7}" fg:name-type="{8}")",
      width_, height_,
      options_.font_family.empty() ? std::string(kTextFont) : escape_markup(options_.font_family),
      options_.font_size, options_.text_colour.value_or(label_colour(options_.background_top)).hex(),
      options_.frame_height, options_.font_size * options_.font_width, options_.match_colour.hex(),
      escape_markup(options_.name_type));
  const auto mark = [&](bool holds, std::string_view name) {
    if (holds) text += fmt::format(R"( fg:{}="true")", name);
  };
  mark(!options_.width, "fluid");
  mark(options_.inverted, "inverted");
  mark(options_.keep_label_ends, "keep-label-ends");
  mark(options_.frames_left_out, "frames-left-out");
  mark(options_.outline.has_value(), "outlined");
  if (!standalone) {
    text += fmt::format(R"( id="{}" fg:link-group="{}" style="max-width:100%")",
                        escape_markup(options_.inline_id), escape_markup(options_.link_group));
  }
  text += ">\n";
  if (!options_.notes.empty()) text += fmt::format("<desc>{}</desc>\n", escape_markup(options_.notes));
  return text;
}

std::string SvgPage::background() const {
  return fmt::format(R"svg(<defs><linearGradient id="{0}" x1="0" y1="0" x2="0" y2="1">)svg"
                     R"svg(<stop stop-color="{1}" offset="5%"/><stop stop-color="{2}" offset="95%"/>)svg"
                     "</linearGradient></defs>\n<style type=\"text/css\">\n{3}</style>\n"
                     R"svg(<rect x="0" y="0" width="100%" height="100%" fill="url(#{0})"/>)svg"
                     "\n",
                     id("background"), options_.background_top.hex(), options_.background_bottom.hex(),
                     kStyle);
}

std::string SvgPage::heading() const {
  const int title_size = options_.font_size * 3 / 2;
  std::string text = fmt::format(
      "<text id=\"{}\" class=\"fw-title\" x=\"{}\" y=\"{}\" font-size=\"{}\" font-weight=\"600\">{}</text>\n",
      id("title"), kMargin, title_y_, title_size, escape_markup(options_.title));
  for (std::size_t line = 0; line < subtitle_lines_.size(); ++line) {
    text += fmt::format("<text{} class=\"fw-subtitle\" x=\"{}\" y=\"{}\" opacity=\".7\">{}</text>\n",
                        line == 0 ? fmt::format(R"( id="{}")", id("subtitle")) : kContinues, kMargin,
                        subtitle_y_ + static_cast<int>(line) * line_height_,
                        escape_markup(subtitle_lines_[line]));
  }
  // These hang from the right edge, wherever the script puts that.
  const auto right = [&](std::string_view name, std::string_view classes, int inset, int y,
                         std::string_view label) {
    text += fmt::format(
        "<text id=\"{0}\" class=\"fw-{1}{2}\" x=\"100%\" dx=\"{3}\" y=\"{4}\" "
        "text-anchor=\"end\">{5}</text>\n",
        id(name), name, classes, -kMargin - inset * options_.font_size, y, label);
  };
  right("unzoom", " fw-control fw-hidden", 8, title_y_, "Reset zoom");
  right("search", " fw-control", 3, title_y_, "Search");
  right("ignorecase", " fw-control fw-on", 0, title_y_, "Aa");
  right("matched", "", 0, legend_y_, "");
  return text;
}

std::string SvgPage::legend() const {
  if (options_.legend.empty()) return {};
  std::string text = fmt::format("<g id=\"{}\" class=\"fw-legend\">\n", id("legend"));
  const int side = options_.font_size;
  const int top = legend_y_ - side * 5 / 6;
  int x = kMargin;
  for (const LegendEntry& entry : options_.legend) {
    const std::string label = elide(printable(entry.label), 32);
    const int width = side * 11 / 4 + static_cast<int>(static_cast<double>(count_characters(label)) * side *
                                                       kTextCharacterWidth);
    // Swatches are paths, so that tools which look for frames find no rectangles here.
    const auto swatch = [&](int from, Colour fill) {
      text +=
          fmt::format(R"(<path d="M{} {}h{}V{}H{}z" fill="{}"/>)", x, from, side, top + side, x, fill.hex());
    };
    text += "<g>";
    swatch(top, entry.fill);
    if (entry.underline) swatch(top + side - 2, *entry.underline);
    text += fmt::format("<text x=\"{}\" y=\"{}\">{}</text></g>\n", x + side * 3 / 2, legend_y_,
                        escape_markup(label));
    x += width;
  }
  return text + "</g>\n";
}

std::string SvgPage::footing() const {
  std::string text = fmt::format("<text id=\"{}\" class=\"fw-details\" x=\"{}\" y=\"{}\"> </text>\n",
                                 id("details"), kMargin, details_y_);
  int y = caveats_y_;
  for (const std::vector<std::string>& lines : caveats_) {
    for (const std::string& line : lines) {
      text += fmt::format("<text class=\"fw-caveat\"{} x=\"{}\" y=\"{}\" opacity=\".7\">{}</text>\n",
                          &line == lines.data() ? "" : kContinues, kMargin, y, escape_markup(line));
      y += line_height_;
    }
  }
  return text;
}

std::string SvgPage::opening(std::int64_t total) const {
  // An outline in the background's colour parts neighbours of like colour.
  return root_element() + background() + heading() + legend() + footing() +
         fmt::format(
             R"(<svg id="{}" class="fw-frames" x="{}" width="{}" total_samples="{}" font-family="{}")"
             R"( fill="{}" stroke="{}" stroke-width="{}">)"
             "\n",
             id("frames"), kMargin, frames_width(), total,
             options_.font_family.empty() ? std::string(kLabelFont) : escape_markup(options_.font_family),
             label_colour(kRootColour).hex(), options_.outline.value_or(options_.background_top).hex(),
             options_.outline ? "1" : ".7");
}

std::string SvgPage::closing() const {
  if (!options_.script || !options_.inline_id.empty()) return "</svg>\n</svg>\n";
  return fmt::format("</svg>\n<script type=\"text/ecmascript\"><![CDATA[\n{}]]></script>\n</svg>\n",
                     svg_script());
}

}  // namespace flamewright
