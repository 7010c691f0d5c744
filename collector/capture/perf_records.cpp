#include "collector/capture/perf_records.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "analyzer/resolve/side_band.hpp"

namespace flamewright::perf_record {
namespace {

// Reads a record's fields in order. Past its end they are zeros.
class Fields {
 public:
  explicit Fields(Bytes record) : rest_(record) { header_ = next<perf_event_header>(); }

  const perf_event_header& header() const { return header_; }

  Bytes bytes(std::size_t count) {
    const Bytes taken = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  template <class Value>
  Value next() {
    Value value{};
    if (const Bytes taken = bytes(sizeof value); taken.size() == sizeof value) {
      std::memcpy(&value, taken.data(), sizeof value);
    }
    return value;
  }
  std::span<const std::uint64_t> words(std::size_t count) {
    const Bytes taken = bytes(count * 8);
    return {reinterpret_cast<const std::uint64_t*>(taken.data()), taken.size() / 8};
  }

 private:
  Bytes rest_;
  perf_event_header header_{};
};

std::string_view body_of(Bytes record) {
  return std::string_view(reinterpret_cast<const char*>(record.data()), record.size())
      .substr(sizeof(perf_event_header));
}

// The frames after the marker of `context`, up to the next marker.
std::span<const std::uint64_t> chain_part(std::span<const std::uint64_t> chain, std::uint64_t context) {
  const auto marker = std::ranges::find(chain, context);
  if (marker == chain.end()) return {};
  return {marker + 1,
          std::find_if(marker + 1, chain.end(), [](auto word) { return word >= PERF_CONTEXT_MAX; })};
}

}  // namespace

std::uint32_t type(Bytes record) { return Fields(record).header().type; }

std::int64_t time(Bytes record) {
  Fields fields(record);
  fields.bytes(fields.header().type == PERF_RECORD_SAMPLE ? 8
                                                          : record.size() - sizeof(perf_event_header) - 8);
  return fields.next<std::int64_t>();
}

MappingEvent mapping(Bytes record) { return side_band::mapping(Fields(record).header(), body_of(record)); }
ForkEvent task(Bytes record) { return side_band::task(body_of(record)); }
NameEvent name(Bytes record) { return side_band::name(Fields(record).header(), body_of(record)); }

std::int64_t lost(Bytes record) { return static_cast<std::int64_t>(Fields(record).words(2)[1]); }

Sample sample(Bytes record, bool has_stack) {
  Fields fields(record);
  Sample result;
  SampleEvent& event = result.event;
  event.pid = fields.next<std::int32_t>();
  event.tid = fields.next<std::int32_t>();
  fields.next<std::int64_t>();
  result.period = fields.next<std::int64_t>();
  const auto chain = fields.words(fields.next<std::uint64_t>());
  event.kernel_chain = chain_part(chain, PERF_CONTEXT_KERNEL);
  event.user_chain = chain_part(chain, PERF_CONTEXT_USER);

  const auto abi = fields.next<std::uint64_t>();
  if (abi == PERF_SAMPLE_REGS_ABI_NONE) return result;
  event.registers =
      Registers::from_perf(Registers::kPerfMask, fields.words(std::popcount(Registers::kPerfMask)));
  if (!has_stack || abi != PERF_SAMPLE_REGS_ABI_64) return result;
  const Bytes room = fields.bytes(fields.next<std::uint64_t>());
  const std::size_t copied = std::min<std::size_t>(fields.next<std::uint64_t>(), room.size());
  event.stack = {
      .address = event.registers[Register::sp], .bytes = room.first(copied), .cut = copied == room.size()};
  return result;
}

}  // namespace flamewright::perf_record
