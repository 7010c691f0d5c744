#include "tests/runtimes/replay/transcript.hpp"

#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright::test {

TranscribedRegisters TranscribedRegisters::of(const Registers& registers) {
  TranscribedRegisters stored;
  for (std::size_t number = 0; number < stored.values.size(); ++number) {
    stored.values[number] = registers[static_cast<Register>(number)];
    if (registers.has(static_cast<Register>(number))) stored.known |= std::uint64_t{1} << number;
  }
  return stored;
}

Registers TranscribedRegisters::registers() const {
  Registers restored;
  for (std::size_t number = 0; number < values.size(); ++number) {
    if ((known >> number & 1) != 0) restored.set(static_cast<Register>(number), values[number]);
  }
  return restored;
}

std::string write_transcript(const Transcript& transcript) {
  std::string result;
  const auto append = [&](auto value) { result.append(reinterpret_cast<const char*>(&value), sizeof value); };
  for (const TranscriptEntry& entry : transcript) {
    append(entry.kind);
    append(entry.address);
    append(entry.size);
    append(static_cast<std::uint32_t>(entry.bytes.size()));
    result += entry.bytes;
  }
  return result;
}

Transcript read_transcript(std::string_view bytes) {
  Transcript transcript;
  for (ByteCursor cursor(bytes); !cursor.at_end();) {
    TranscriptEntry entry{cursor.read<TranscriptEntry::Kind>(), cursor.u64(), cursor.u64(),
                          std::string(cursor.take(cursor.u32()))};
    if (cursor.ok()) transcript.push_back(std::move(entry));
  }
  return transcript;
}

}  // namespace flamewright::test
