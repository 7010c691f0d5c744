#pragma once

#include <string>
#include <vector>

#include "analyzer/resolve/resolver.hpp"

namespace flamewright::test {

// The path of one of the programs in programs/.
std::string resolve_program(std::string_view name);

// The standard output of a shell command, which must succeed.
std::string output_of(const std::string& command);

// A Resolver with one metric, and ways to see what it makes of samples.
class ResolverRig {
 public:
  explicit ResolverRig(ResolverOptions options = {});

  StackQuality add(const SampleEvent& sample);
  // A sample of this process with only an instruction pointer.
  void add_address(const void* address);

  // Finishes the profile. Each row's frames, joined by ';' with kind suffixes, without the thread's name.
  std::vector<std::string> stacks();
  // The innermost function at an address of this process, with the calls inlined into it.
  std::string name_of(const void* address);
  // Of the last profile.
  std::string notes() const;

  Resolver resolver;
  std::optional<Profile> profile;
};

}  // namespace flamewright::test
