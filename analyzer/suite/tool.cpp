#include "analyzer/suite/tool.hpp"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>

#include "analyzer/base/error.hpp"
#include "analyzer/measure/interruption.hpp"

namespace flamewright::suite {

CapturedRun run_tool(const Strings& command, const std::filesystem::path& directory,
                     const Strings& environment) {
  const UniqueFd nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  return run_captured(
      command,
      {.input = nothing.get(), .environment = environment, .directory = directory, .own_process_group = true},
      stop_if_interrupted);
}

std::string output_of(const Strings& command, const std::filesystem::path& directory,
                      const Strings& environment) {
  CapturedRun run = run_tool(command, directory, environment);
  if (run.status != 0)
    throw Error(quote_command(command), fmt::format("it ended with status {}", run.status),
                end_of_text(run.output + run.errors));
  return std::move(run.output);
}

std::string end_of_text(std::string_view text) {
  constexpr std::size_t kBytes = 1'500;
  if (text.size() > kBytes) {
    text.remove_prefix(text.size() - kBytes);
    if (const std::size_t line = text.find('\n'); line < kBytes / 2) text.remove_prefix(line + 1);
  }
  return std::string(absl::StripAsciiWhitespace(std::string(text)));
}

}  // namespace flamewright::suite
