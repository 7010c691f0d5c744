#include "collector/capture/perf_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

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
  std::string text() {
    const char* start = reinterpret_cast<const char*>(rest_.data());
    return {start, ::strnlen(start, rest_.size())};
  }

 private:
  Bytes rest_;
  perf_event_header header_{};
};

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

MappingEvent mapping(Bytes record) {
  Fields fields(record);
  MappingEvent event;
  event.pid = fields.next<std::int32_t>();
  fields.next<std::int32_t>();
  event.start = fields.next<std::uint64_t>();
  event.length = fields.next<std::uint64_t>();
  event.file_offset = fields.next<std::uint64_t>();
  if ((fields.header().misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
    const std::size_t size = fields.next<std::uint32_t>() & 0xff;
    const Bytes id = fields.bytes(20);
    for (const std::byte part : id.first(std::min(size, id.size()))) {
      event.build_id += fmt::format("{:02x}", std::to_integer<unsigned>(part));
    }
  } else {
    event.inode = fields.words(3)[1];  // between the device and the generation
  }
  fields.bytes(8);  // protection and flags
  event.path = fields.text();
  return event;
}

ForkEvent task(Bytes record) {
  Fields fields(record);
  ForkEvent event;
  event.pid = fields.next<std::int32_t>();
  event.parent_pid = fields.next<std::int32_t>();
  event.tid = fields.next<std::int32_t>();
  event.parent_tid = fields.next<std::int32_t>();
  return event;
}

NameEvent name(Bytes record) {
  Fields fields(record);
  return {.pid = fields.next<std::int32_t>(),
          .tid = fields.next<std::int32_t>(),
          .name = fields.text(),
          .exec = (fields.header().misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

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
