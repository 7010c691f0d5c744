// Code for a CPU that has no Architecture must not be unwound by another's rules.
#include <elf.h>
#include <gmock/gmock.h>

#include <array>

#include "tests/analyzer/resolve/resolver_rig.hpp"
#include "tests/support/environment.hpp"

namespace flamewright::test {
namespace {

// The stack of one sample at the first instruction of a function, whose return address is in that function.
std::string stack_in(ResolverRig& rig, Elf64_Half machine) {
  const ScratchDir directory;
  const std::string library = resolve_program("libfirst.so");
  std::string bytes = read_file(library);
  bytes[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(machine);
  const std::string path = directory.write("libfirst.so", bytes);
  rig.resolver.on_mapping({.pid = 1, .start = 0x1000, .length = 0x1000, .file_offset = 0x1000, .path = path});
  const std::uint64_t function =
      std::stoull(output_of("nm '" + library + "' | grep first_hidden"), nullptr, 16);
  const std::array words{function + 1};
  SampleEvent sample{.pid = 1, .tid = 1, .stack = {0x7000, std::as_bytes(std::span(words))}};
  sample.registers.set(Register::ip, function);
  sample.registers.set(Register::sp, 0x7000);
  rig.add(sample);
  return rig.stacks().front();
}

TEST(Architecture, IsChosenByTheMachineOfTheBinary) {
  ResolverRig ours({.live = false}), foreign({.live = false});
  EXPECT_THAT(stack_in(ours, EM_X86_64), ::testing::EndsWith("first_hidden;first_hidden"));
  EXPECT_THAT(ours.notes(), ::testing::Not(::testing::HasSubstr("ELF machine")));
  EXPECT_EQ(stack_in(foreign, EM_RISCV), "[incomplete];first_hidden");
  EXPECT_THAT(foreign.notes(), ::testing::HasSubstr("can't be unwound (ELF machine 243)"));
}

}  // namespace
}  // namespace flamewright::test
