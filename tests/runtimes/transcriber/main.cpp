// usage: transcriber PID SAMPLES >FILE. Samples a process, and writes what its language runtime reads.

#include <iostream>
#include <set>

#include "analyzer/base/time.hpp"
#include "analyzer/runtimes/table.hpp"
#include "collector/capture/session.hpp"
#include "tests/runtimes/replay/transcript.hpp"

namespace flamewright::test {
namespace {

using Kind = TranscriptEntry::Kind;

std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class TranscribedTarget final : public Target {
 public:
  TranscribedTarget(std::unique_ptr<Target> live, Transcript& transcript)
      : live_(std::move(live)), transcript_(transcript) {
    add(Kind::binary, live_->binary_span(), std::string(module_basename(live_->binary_path())));
  }

  std::string binary_path() override { return live_->binary_path(); }
  AddressSpan binary_span() override { return live_->binary_span(); }

  std::vector<TargetSymbol> symbols(std::string_view prefix, SymbolScope scope) override {
    std::vector<TargetSymbol> found = live_->symbols(prefix, scope);
    for (const TargetSymbol& symbol : found) {
      if (symbols_.emplace(scope, symbol.name).second)
        add(scope == SymbolScope::exported ? Kind::exported_symbol : Kind::symbol, symbol.span, symbol.name);
    }
    return found;
  }

  AddressSpan function_at(std::uint64_t address) override {
    const AddressSpan function = live_->function_at(address);
    add(Kind::function, function, "");
    return function;
  }

  // Longer parts are the runtime's machine code, which transcripts do without.
  std::string read_file(std::uint64_t address, std::size_t size) override {
    constexpr std::size_t kLongestKept = 4096;
    std::string bytes = live_->read_file(address, size);
    if (bytes.size() <= kLongestKept) add(Kind::file, {address}, bytes);
    return bytes;
  }

 private:
  ReadFailure read_memory(std::uint64_t address, std::span<char> into) override {
    if (live_->read(address, into)) add(Kind::memory, {address}, {into.begin(), into.end()});
    return live_->last_failure();
  }

  void add(Kind kind, AddressSpan span, std::string bytes) {
    transcript_.push_back({kind, span.start, span.size, std::move(bytes)});
  }

  std::unique_ptr<Target> live_;
  Transcript& transcript_;
  std::set<std::pair<SymbolScope, std::string>> symbols_;
};

class TranscribedRuntime final : public LanguageRuntime {
 public:
  TranscribedRuntime(const RuntimeKind& kind, std::unique_ptr<Target> target, Transcript& transcript)
      : transcript_(transcript) {
    transcript.push_back({.kind = Kind::runtime, .bytes = std::string(kind.name)});
    live_ = kind.attach(std::make_unique<TranscribedTarget>(std::move(target), transcript));
  }

  SamplerSettings sampler_settings() const override { return live_->sampler_settings(); }
  std::size_t bytes_held() const override { return live_->bytes_held(); }

  std::optional<RuntimeStep> step(const WalkPosition& position, UserStack& stack) override {
    transcript_.push_back({Kind::frame, position.is_return_address ? 1U : 0U, position.in_file ? 1U : 0U,
                           text_of(std::as_bytes(std::span<const TranscribedRegisters>(
                               std::array{TranscribedRegisters::of(position.registers)})))});
    return live_->step(position, stack);
  }

  void finish(const SampleEvent& sample, UserStack& stack) override {
    const auto quality = static_cast<std::uint64_t>(stack.quality);
    live_->finish(sample, stack);
    transcript_.push_back({Kind::stack, sample.stack.address, 0, text_of(sample.stack.bytes)});
    transcript_.push_back({Kind::runtime_data, sample.runtime_walker, 0, text_of(sample.runtime_data)});
    transcript_.push_back({Kind::sample_end, static_cast<std::uint64_t>(sample.time), quality, ""});
  }

 private:
  Transcript& transcript_;
  std::unique_ptr<LanguageRuntime> live_;
};

Transcript transcribe(std::int32_t pid, std::int64_t samples) {
  Transcript transcript{{.kind = Kind::version, .address = kTranscriptVersion}};
  CaptureOptions options{.frequency_hz = 19, .runtimes = runtime_kinds()};
  for (RuntimeKind& kind : options.runtimes) {
    kind.attach = [&transcript, live = kind](std::unique_ptr<Target> target) {
      return std::make_unique<TranscribedRuntime>(live, std::move(target), transcript);
    };
  }
  Session session({.pids = {pid}}, std::move(options));
  while (session.samples() < samples && session.has_targets()) {
    session.wait({}, kNanosPerSecond);
    session.poll();
  }
  return transcript;
}

}  // namespace
}  // namespace flamewright::test

int main(int count, char** words) try {
  using namespace flamewright::test;
  if (count != 3) throw std::invalid_argument("usage: transcriber PID SAMPLES >FILE");
  std::cout << write_transcript(transcribe(std::stoi(words[1]), std::stoi(words[2])));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
