#pragma once

#include <optional>
#include <string_view>

#include "analyzer/model/metadata.hpp"

// What the start of a `perf script` text says about all of it.
namespace flamewright::perf_script {

struct Layout {
  bool bare_headers = false;    // see parse_bare_header()
  bool modules = false;         // frames end in "(module)"
  bool mostly_samples = false;  // few lines are anything else
};

// Empty when `head` is not the output of `perf script`.
std::optional<Layout> layout_of(std::string_view head);

bool is_comment(std::string_view line);

// Removes the block that --header prints, if `text` starts with it. A command with line breaks in it leaves
// lines there that are no comments.
std::string_view take_preamble(std::string_view& text);

// How much of `text` is surely whole samples.
std::size_t whole_samples(std::string_view text, const Layout& layout);

// From the comments that --header prints.
void read_header_metadata(std::string_view head, Metadata& metadata);

}  // namespace flamewright::perf_script
