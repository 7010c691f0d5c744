#pragma once

#include <string>

#include "analyzer/query/wait_summary.hpp"

namespace flamewright {

// "Thread time 2.00 s: 25.0% running, ...", then what the blocked time was spent on.
std::vector<std::string> split_sentences(const WaitSummary& summary);
// Empty when no thread was idle.
std::string idle_sentence(const WaitSummary& summary);
// "read_page ← lookup ← main"
std::string describe_path(const std::vector<std::string>& path);

// Those sentences, and up to `limit` places and locks; 0 lists all. A `width` of 0 cuts no line.
std::string waits_text(const WaitSummary& summary, std::size_t limit, std::size_t width);

}  // namespace flamewright
