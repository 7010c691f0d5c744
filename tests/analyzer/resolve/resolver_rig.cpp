#include "tests/analyzer/resolve/resolver_rig.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "tests/support/environment.hpp"

namespace flamewright::test {

std::string resolve_program(std::string_view name) { return build_dir() / "test-bin/resolve" / name; }

std::string output_of(const std::string& command) {
  std::string output;
  std::FILE* pipe = ::popen(command.c_str(), "r");
  std::array<char, 65536> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), pipe))
    output.append(block.data(), size);
  EXPECT_EQ(::pclose(pipe), 0) << command;
  return output;
}

ResolverRig::ResolverRig(ResolverOptions options) : resolver(std::move(options)) {
  ::unsetenv("DEBUGINFOD_URLS");
  resolver.add_metric({.name = "samples", .unit = std::string(kCountUnit)});
}

StackQuality ResolverRig::add(const SampleEvent& sample) {
  const UnwoundSample unwound = resolver.unwind(sample);
  resolver.add_row(unwound, std::array<std::int64_t, 1>{1});
  return unwound.quality;
}

void ResolverRig::add_address(const void* address) {
  const std::array chain{reinterpret_cast<std::uint64_t>(address)};
  add({.pid = ::getpid(), .tid = ::getpid(), .user_chain = chain});
}

std::vector<std::string> ResolverRig::stacks() {
  profile = resolver.finish().build();
  std::vector<std::string> rows;
  std::vector<FrameId> frames;
  for (const StackId stack : profile->row_stacks()) {
    profile->stacks().frames_of(stack, frames);
    std::string& row = rows.emplace_back();
    for (const FrameId frame : std::span(frames).subspan(1)) {
      row += fmt::format("{}{}{}", row.empty() ? "" : ";", profile->function_name(frame),
                         kind_suffix(profile->frame(frame).kind()));
    }
  }
  return rows;
}

std::string ResolverRig::name_of(const void* address) {
  add_address(address);
  return stacks().back().substr(kIncompleteMarker.size() + 1);
}

std::string ResolverRig::notes() const {
  std::string text;
  for (const Note& note : profile->metadata().notes) text += note.text + "\n";
  return text;
}

}  // namespace flamewright::test
