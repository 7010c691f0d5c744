#include "tests/runtimes/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/runtimes/table.hpp"

namespace flamewright::test {
namespace {

using Kind = TranscriptEntry::Kind;

AddressSpan span_of(const TranscriptEntry& entry) { return {entry.address, entry.size}; }

class SparseMemory {
 public:
  void store(std::uint64_t address, std::string_view bytes) {
    for (const char byte : bytes) {
      Block& block = blocks_[address / kBlockBytes];
      block.bytes[address % kBlockBytes] = byte;
      block.known |= std::uint64_t{1} << address++ % kBlockBytes;
    }
  }

  // Up to the first byte that is unknown.
  std::string load(std::uint64_t address, std::size_t most) const {
    std::string bytes;
    for (auto block = blocks_.end(); bytes.size() < most; ++address) {
      if (bytes.empty() || address % kBlockBytes == 0) block = blocks_.find(address / kBlockBytes);
      if (block == blocks_.end() || (block->second.known >> address % kBlockBytes & 1) == 0) break;
      bytes += block->second.bytes[address % kBlockBytes];
    }
    return bytes;
  }

 private:
  static constexpr std::size_t kBlockBytes = 64;
  struct Block {
    std::array<char, kBlockBytes> bytes{};
    std::uint64_t known = 0;
  };
  std::map<std::uint64_t, Block> blocks_;
};

class ReplayedTarget final : public Target {
 public:
  ReplayedTarget(const Transcript& transcript, const SparseMemory& memory)
      : transcript_(transcript), memory_(memory) {
    for (const TranscriptEntry& entry : transcript) {
      if (entry.kind == Kind::binary) binary_ = entry;
      if (entry.kind == Kind::file) file_.store(entry.address, entry.bytes);
    }
  }

  std::string binary_path() override { return binary_.bytes; }
  AddressSpan binary_span() override { return span_of(binary_); }
  std::string read_file(std::uint64_t address, std::size_t size) override {
    return file_.load(address, size);
  }

  std::vector<TargetSymbol> symbols(std::string_view prefix, SymbolScope scope) override {
    const Kind kind = scope == SymbolScope::exported ? Kind::exported_symbol : Kind::symbol;
    std::vector<TargetSymbol> found;
    for (const TranscriptEntry& entry : transcript_) {
      if (entry.kind == kind && entry.bytes.starts_with(prefix))
        found.push_back({entry.bytes, span_of(entry)});
    }
    return found;
  }

  AddressSpan function_at(std::uint64_t address) override {
    for (const TranscriptEntry& entry : transcript_) {
      if (entry.kind == Kind::function && span_of(entry).holds(address)) return span_of(entry);
    }
    return {};
  }

 private:
  ReadFailure read_memory(std::uint64_t address, std::span<char> into) override {
    const std::string bytes = memory_.load(address, into.size());
    std::ranges::copy(bytes, into.begin());
    return bytes.size() == into.size() ? ReadFailure::none : ReadFailure::unmapped;
  }

  const Transcript& transcript_;
  const SparseMemory& memory_;
  TranscriptEntry binary_;
  SparseMemory file_;
};

// The source of frames in anonymous memory that a runtime has not stepped out of. It may name them later.
class UnclaimedCode final : public CodeSource {
 public:
  std::string_view path() const override { return kJitModule; }
  FrameType type() const override { return FrameType::of(FrameKind::jit); }
  std::vector<SymbolizedAddress> symbolize(std::span<const std::uint64_t> addresses) override {
    return std::vector<SymbolizedAddress>(addresses.size());
  }
  std::string missing_symbols_advice() const override { return {}; }
};

struct Position {
  Registers registers;
  bool is_return_address = false;
  bool in_file = false;
};

// Follows the runtime out of its own frames, and the transcript out of native ones.
void walk(LanguageRuntime& runtime, const SampleEvent& sample, const std::vector<Position>& transcribed,
          UserStack& stack) {
  constexpr std::size_t kMostFrames = 1024;
  static const auto unclaimed = std::make_shared<UnclaimedCode>();
  const StackMemory memory(sample);
  for (Position here = transcribed.front(); stack.frames.size() < kMostFrames;) {
    const std::uint64_t sp = here.registers[Register::sp];
    const auto step =
        runtime.step({sample, memory, here.registers, here.is_return_address, here.in_file}, stack);
    const std::uint64_t pc = here.registers[Register::ip] - (here.is_return_address ? 1 : 0);
    const CodeAddress native{here.in_file ? nullptr : unclaimed.get(), pc};
    stack.frames.push_back({step ? step->code : native, pc, sp, step && step->in_interpreter});
    if (step && !step->caller) return;
    const auto next = std::ranges::find_if(transcribed, [&](const Position& position) {
      return step ? position.registers[Register::ip] == (*step->caller)[Register::ip]
                  : position.registers[Register::sp] > sp;
    });
    const bool is_known = next != transcribed.end();
    if (!step && !is_known) return;
    here = step ? Position{*step->caller, true, is_known && next->in_file} : *next;
  }
}

ReplayedStack describe(const UserStack& stack) {
  ReplayedStack result{.caveats = stack.caveats, .quality = stack.quality};
  for (const UserFrame& frame : std::views::reverse(stack.frames)) {
    if (frame.code.source == nullptr || frame.in_interpreter) continue;
    const SymbolizedAddress named = frame.code.source->symbolize({&frame.code.address, 1}).at(0);
    if (named.frames.empty()) result.scripts += "?;";
    for (const SourceFrame& one : named.frames)
      result.scripts += fmt::format("{}:{};", one.function, one.line);
  }
  return result;
}

}  // namespace

std::vector<ReplayedStack> replay(const Transcript& transcript) {
  const std::vector<RuntimeKind> kinds = runtime_kinds();
  SparseMemory memory;
  const RuntimeKind* kind = nullptr;
  std::unique_ptr<LanguageRuntime> runtime;
  std::vector<ReplayedStack> stacks;
  SampleEvent sample;
  std::vector<Position> positions;
  for (const TranscriptEntry& entry : transcript) {
    const auto bytes = std::as_bytes(std::span(entry.bytes));
    if (entry.kind == Kind::version && entry.address != kTranscriptVersion) break;
    if (entry.kind == Kind::runtime) {
      const auto found = std::ranges::find(kinds, entry.bytes, &RuntimeKind::name);
      kind = found == kinds.end() ? nullptr : &*found;
    }
    if (entry.kind == Kind::memory) memory.store(entry.address, entry.bytes);
    if (entry.kind == Kind::frame)
      positions.push_back({ByteCursor(entry.bytes).read<TranscribedRegisters>().registers(),
                           entry.address != 0, entry.size != 0});
    if (entry.kind == Kind::stack) sample.stack = {entry.address, bytes};
    if (entry.kind == Kind::runtime_data) {
      sample.runtime_walker = static_cast<std::uint32_t>(entry.address);
      sample.runtime_data = bytes;
    }
    if (entry.kind != Kind::sample_end || kind == nullptr || positions.empty()) continue;

    if (!runtime) runtime = kind->attach(std::make_unique<ReplayedTarget>(transcript, memory));
    runtime->sampler_settings();
    sample.registers = positions.front().registers;
    sample.time = static_cast<std::int64_t>(entry.address & INT64_MAX / 2);  // a kernel gives no later time
    UserStack stack{.quality = entry.size == static_cast<std::uint64_t>(StackQuality::complete)
                                   ? StackQuality::complete
                                   : StackQuality::incomplete};
    walk(*runtime, sample, positions, stack);
    runtime->finish(sample, stack);
    stacks.push_back(describe(stack));
    sample = {};
    positions.clear();
  }
  return stacks;
}

}  // namespace flamewright::test
