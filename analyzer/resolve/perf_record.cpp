#include "analyzer/resolve/perf_record.hpp"

#include <sys/mman.h>

#include <array>
#include <bit>

#include "analyzer/resolve/architecture.hpp"

namespace flamewright::perf_record {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);
constexpr std::uint64_t kBranchCounters = 1 << 19;  // PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8

bool has(const perf_event_attr& event, std::uint64_t field) { return (event.sample_type & field) != 0; }

// The bytes taken by those of `fields` that the event has, each being one word.
std::size_t size_of_fields(const perf_event_attr& event, std::uint64_t fields) {
  return kWord * static_cast<std::size_t>(std::popcount(event.sample_type & fields));
}

std::optional<std::uint64_t> word_in(const Record& record, std::size_t position) {
  ByteCursor cursor(record.body, position);
  const std::uint64_t word = cursor.u64();
  return cursor.ok() ? std::optional(word) : std::nullopt;
}

// Other records than samples end with the fields that say where they came from.
std::optional<std::uint64_t> word_in_trailer(const Record& record, const perf_event_attr& event,
                                             std::uint64_t from_there_on) {
  if (event.sample_id_all == 0) return std::nullopt;
  return word_in(record, record.body.size() - size_of_fields(event, from_there_on));
}

void skip_branches(ByteCursor& cursor, const perf_event_attr& attributes) {
  const std::uint64_t count = cursor.u64();
  if ((attributes.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0) cursor.skip(kWord);
  cursor.take_array(count, ((attributes.branch_sample_type & kBranchCounters) != 0 ? 4 : 3) * kWord);
}

}  // namespace

std::optional<std::uint64_t> id_of(const Record& record, const perf_event_attr& event) {
  const bool is_sample = record.header.type == PERF_RECORD_SAMPLE;
  if (has(event, PERF_SAMPLE_IDENTIFIER))
    return is_sample ? word_in(record, 0) : word_in_trailer(record, event, PERF_SAMPLE_IDENTIFIER);
  if (!has(event, PERF_SAMPLE_ID)) return std::nullopt;
  return is_sample ? word_in(record, size_of_fields(event, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                               PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR))
                   : word_in_trailer(record, event, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

std::optional<std::uint64_t> time_of(const Record& record, const perf_event_attr& event) {
  if (!has(event, PERF_SAMPLE_TIME)) return std::nullopt;
  const auto time =
      record.header.type == PERF_RECORD_SAMPLE
          ? word_in(record, size_of_fields(event, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID))
          : word_in_trailer(record, event,
                            PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                PERF_SAMPLE_IDENTIFIER);
  return time && *time != 0 && *time <= INT64_MAX ? time : std::nullopt;
}

MappingEvent mapping(const Record& record) {
  ByteCursor fields(record.body);
  MappingEvent event{.pid = fields.read<std::int32_t>()};
  fields.skip(sizeof(std::int32_t));
  event.start = fields.u64();
  event.length = fields.u64();
  event.file_offset = fields.u64();
  event.is_executable = (record.header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (record.header.type == PERF_RECORD_MMAP2) {
    ByteCursor identity(fields.take(24));
    if ((record.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
      const std::size_t size = identity.u32() & 0xff;
      event.build_id = to_hex(identity.rest().substr(0, size));
    } else {
      identity.skip(2 * sizeof(std::uint32_t));  // the device, whose number does not last
      event.inode = identity.u64();
    }
    event.is_executable = (fields.u32() & PROT_EXEC) != 0;
    fields.skip(sizeof(std::uint32_t));
  }
  event.path = fields.c_string();
  event.is_executable = event.is_executable && fields.ok();
  return event;
}

ForkEvent task(const Record& record) {
  ByteCursor fields(record.body);
  ForkEvent event;
  for (std::int32_t* id : {&event.pid, &event.parent_pid, &event.tid, &event.parent_tid})
    *id = fields.read<std::int32_t>();
  return event;
}

NameEvent name(const Record& record) {
  ByteCursor fields(record.body);
  return {.pid = fields.read<std::int32_t>(),
          .tid = fields.read<std::int32_t>(),
          .name = std::string(fields.c_string()),
          .exec = (record.header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

bool Sample::parse(const Record& record, const perf_event_attr& event, const Architecture* architecture,
                   bool raw_off_cpu) {
  where = {};
  counters.clear();
  kernel_chain_.clear();
  user_chain_.clear();
  has_foreign_frames = false;

  ByteCursor cursor(record.body, size_of_fields(event, PERF_SAMPLE_IDENTIFIER));
  const std::uint64_t address = has(event, PERF_SAMPLE_IP) ? cursor.u64() : 0;
  if (has(event, PERF_SAMPLE_TID)) {
    where.pid = cursor.read<std::int32_t>();
    where.tid = cursor.read<std::int32_t>();
  }
  cursor.skip(size_of_fields(
      event, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
  period = event.freq != 0 ? 1 : event.sample_period;
  if (has(event, PERF_SAMPLE_PERIOD)) period = cursor.u64();
  if (has(event, PERF_SAMPLE_READ)) read_counters(cursor, event.read_format);
  const int mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (has(event, PERF_SAMPLE_CALLCHAIN)) read_chain(cursor, mode);
  const std::string_view raw = has(event, PERF_SAMPLE_RAW) ? cursor.take(cursor.u32()) : std::string_view();
  if (raw_off_cpu) return cursor.ok() && read_off_cpu(raw);
  if (has(event, PERF_SAMPLE_BRANCH_STACK)) skip_branches(cursor, event);
  read_user_state(cursor, event, architecture);

  auto* sampled_side = chain_for(mode);
  if (sampled_side != nullptr && sampled_side->empty() && address != 0) sampled_side->push_back(address);
  where.kernel_chain = kernel_chain_;
  where.user_chain = user_chain_;
  return cursor.ok();
}

// The sample's other fields describe whichever task ran the BPF program, and not the one that waited.
bool Sample::read_off_cpu(std::string_view raw) {
  ByteCursor cursor(raw);
  where.pid = cursor.read<std::int32_t>();
  where.tid = cursor.read<std::int32_t>();
  period = cursor.u64();
  kernel_chain_.clear();
  user_chain_.clear();
  has_foreign_frames = false;
  read_chain(cursor, PERF_RECORD_MISC_USER);
  where.kernel_chain = kernel_chain_;
  where.user_chain = user_chain_;
  return cursor.ok();
}

void Sample::read_counters(ByteCursor& cursor, std::uint64_t format) {
  const auto times = static_cast<std::size_t>(
      std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
  const bool is_group = (format & PERF_FORMAT_GROUP) != 0;
  std::uint64_t count = is_group ? cursor.u64() : 1;
  if (is_group) cursor.skip(times * kWord);
  for (; count > 0 && cursor.ok(); --count) {
    const std::uint64_t value = cursor.u64();
    if (!is_group) cursor.skip(times * kWord);
    if ((format & PERF_FORMAT_ID) != 0) counters.push_back({cursor.u64(), value});
    if ((format & PERF_FORMAT_LOST) != 0) cursor.skip(kWord);
  }
}

std::vector<std::uint64_t>* Sample::chain_for(int mode) {
  if (mode == PERF_RECORD_MISC_KERNEL) return &kernel_chain_;
  if (mode == PERF_RECORD_MISC_USER) return &user_chain_;
  has_foreign_frames = true;
  return nullptr;
}

void Sample::read_chain(ByteCursor& cursor, int mode) {
  ByteCursor entries(cursor.take_array(cursor.u64(), kWord));
  for (auto* chain = chain_for(mode); !entries.at_end();) {
    const std::uint64_t entry = entries.u64();
    if (entry < PERF_CONTEXT_MAX) {
      if (chain != nullptr) chain->push_back(entry);
    } else if (entry == PERF_CONTEXT_KERNEL || entry == PERF_CONTEXT_USER) {
      chain = entry == PERF_CONTEXT_KERNEL ? &kernel_chain_ : &user_chain_;
    } else if (entry != UINT64_MAX) {  // which is what a walk through garbage often finds
      chain = chain_for(PERF_RECORD_MISC_CPUMODE_UNKNOWN);
    }
  }
}

void Sample::read_user_state(ByteCursor& cursor, const perf_event_attr& event,
                             const Architecture* architecture) {
  const std::uint64_t abi =
      has(event, PERF_SAMPLE_REGS_USER) ? cursor.u64() : std::uint64_t{PERF_SAMPLE_REGS_ABI_NONE};
  if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
    std::array<std::uint64_t, 64> storage;
    const auto values =
        std::span(storage).first(static_cast<std::size_t>(std::popcount(event.sample_regs_user)));
    for (std::uint64_t& value : values) value = cursor.u64();
    if (architecture != nullptr)
      where.registers = architecture->registers_from_perf(event.sample_regs_user, values);
  }
  if (!has(event, PERF_SAMPLE_STACK_USER)) return;
  const std::string_view room = cursor.take(cursor.u64());
  const std::string_view copy = room.substr(0, room.empty() ? 0 : cursor.u64());
  if (abi == PERF_SAMPLE_REGS_ABI_32) return;  // whose words the unwinder would misread
  where.stack = {where.registers[Register::sp], std::as_bytes(std::span(copy)),
                 !room.empty() && copy.size() == room.size()};
}

}  // namespace flamewright::perf_record
