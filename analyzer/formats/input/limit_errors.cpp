#include "analyzer/formats/input/limit_errors.hpp"

#include <fmt/format.h>

#include "analyzer/base/text.hpp"

namespace flamewright {

Error line_too_long() {
  return {{},
          fmt::format("a line or sample is over the length limit of {} MiB", limits::kLineBytes >> 20),
          "Check that the file is a profile, and that its line ends are intact."};
}

Error stack_too_deep() {
  return {{},
          fmt::format("a stack is over the depth limit of {} frames", with_commas(limits::kStackDepth)),
          "Check that the file is a profile, or record with a lower depth limit."};
}

Error nested_too_deeply(std::size_t limit) {
  return {
      {},
      fmt::format("nesting is over the limit of {} levels", with_commas(static_cast<std::int64_t>(limit))),
      "Check that the file is a profile."};
}

Error too_many_metrics() {
  return {{},
          fmt::format("is over the limit of {} events or kinds of value", limits::kMetrics),
          "Record fewer events at once."};
}

Error document_too_large() {
  return {{},
          fmt::format("is over this format's size limit of {} GiB", limits::kDocumentBytes >> 30),
          "Record for a shorter time, or export the profile as folded stacks."};
}

void check_expansion(std::uint64_t expanded, std::uint64_t stored, std::uint64_t factor) {
  if (expanded <= limits::kFreeExpansionBytes || expanded / factor <= stored) return;
  throw Error({},
              fmt::format("the decompressed size is over the limit of {} MiB or {} times the compressed size",
                          limits::kFreeExpansionBytes >> 20, with_commas(static_cast<std::int64_t>(factor))),
              "If you trust the file, decompress it first.");
}

}  // namespace flamewright
