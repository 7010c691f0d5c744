#include "analyzer/base/process_tree.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "analyzer/base/text_file.hpp"

namespace flamewright {

std::vector<std::int32_t> threads_of(std::int32_t pid) {
  std::vector<std::int32_t> tids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), gone), end; entry != end;
       entry.increment(gone)) {
    if (std::int32_t tid = 0; absl::SimpleAtoi(entry->path().filename().native(), &tid)) tids.push_back(tid);
  }
  std::ranges::sort(tids);
  return tids;
}

std::vector<std::int32_t> children_of(std::int32_t pid) {
  std::vector<std::int32_t> children;
  for (const std::int32_t tid : threads_of(pid)) {
    std::istringstream pids(try_read_file(fmt::format("/proc/{}/task/{}/children", pid, tid)).value_or(""));
    children.insert(children.end(), std::istream_iterator<std::int32_t>(pids), {});
  }
  return children;
}

std::vector<std::int32_t> process_tree(std::int32_t root) {
  std::vector<std::int32_t> tree = {root};
  for (std::size_t next = 0; next < tree.size(); ++next)
    std::ranges::copy(children_of(tree[next]), std::back_inserter(tree));
  return tree;
}

}  // namespace flamewright
