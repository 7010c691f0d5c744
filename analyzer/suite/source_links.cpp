#include "analyzer/suite/source_links.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace flamewright::suite {

void link_sources(Comparison& comparison, const Workspace& workspace,
                  const std::array<const Checkout*, 2>& sides) {
  const std::string& url = workspace.options.source_url;
  const auto link = [&](SourceLine& source) {
    const std::string file = std::filesystem::path(source.file).lexically_normal();
    for (const Checkout* side : sides) {
      const std::string root = side->root.string() + '/';
      if (!file.starts_with(root)) continue;
      source.file = file.substr(root.size());
      // A generated file is in no commit.
      if (url.empty() || side->commit.empty() || !workspace.repository.file_at({side->commit}, source.file))
        return;
      source.url = fmt::format("{}/{}/{}", url, side->commit,
                               absl::StrReplaceAll(source.file, {{"%", "%25"}, {"#", "%23"}, {"?", "%3F"}}));
      if (source.line != 0) source.url += fmt::format("#L{}", source.line);
    }
  };
  for (Cause& cause : comparison.causes) {
    link(cause.source);
    for (CallPath& path : cause.paths) link(path.own_line);
  }
  for (Wait& wait : comparison.waits) link(wait.path.own_line);
}

}  // namespace flamewright::suite
