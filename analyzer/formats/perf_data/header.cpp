#include "analyzer/formats/perf_data/header.hpp"

#include <fmt/format.h>

#include <array>

#include "analyzer/base/error.hpp"
#include "analyzer/base/limits.hpp"
#include "analyzer/base/text.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::perf_data {
namespace {

enum Feature : std::uint64_t {
  kBuildIds = 2,
  kHostName = 3,
  kKernelRelease = 4,
  kArchitecture = 6,
  kCpuModel = 8,
  kCommandLine = 11,
  kEventNames = 12,
  kStat = 19,
  kDirectoryFormat = 24,
  kClockReference = 29,
};

constexpr std::uint64_t kLargestHeaderPart = std::uint64_t{16} << 20;
constexpr std::uint16_t kBuildIdHasSize = 1 << 15;
constexpr std::uint64_t kNameUpdate = 2;

struct FileHeader {
  std::uint64_t magic, size, event_entry_size;
  FileSection events, data, unused;
  std::uint64_t features;  // the first 64 of 256 bits
};

Error damaged_header() {
  return {{}, "is a perf.data file whose header is damaged or cut off", "Copy or record it again."};
}

std::string read_part(const RegularFile& file, const FileSection& section) {
  return file.read(section.offset, std::min(section.size, kLargestHeaderPart));
}

std::string sized_string(ByteCursor& cursor) {
  return std::string(ByteCursor(cursor.take(cursor.u32())).c_string());
}

std::string default_event_name(const perf_event_attr& attributes) {
  constexpr std::array kHardware{"cycles",       "instructions", "cache-references",
                                 "cache-misses", "branches",     "branch-misses"};
  constexpr std::array kSoftware{"cpu-clock",      "task-clock",   "page-faults", "context-switches",
                                 "cpu-migrations", "minor-faults", "major-faults"};
  // The upper half of a hardware event's number tells the kind of core.
  const std::uint64_t number = attributes.config & UINT32_MAX;
  if (attributes.type == PERF_TYPE_HARDWARE && number < kHardware.size()) return kHardware[number];
  if (attributes.type == PERF_TYPE_SOFTWARE && number < kSoftware.size()) return kSoftware[number];
  return fmt::format("event-{}-{:#x}", attributes.type, attributes.config);
}

}  // namespace

FileSection Header::read_file(const RegularFile& file) {
  const std::string start = file.read(0, sizeof(FileHeader));
  const auto header = ByteCursor(start).read<FileHeader>();
  const std::string entries = read_part(file, header.events);
  if (header.event_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(FileSection) ||
      entries.size() < header.event_entry_size) {
    throw damaged_header();
  }
  std::uint64_t id_bytes = 0;
  for (ByteCursor cursor(entries); cursor.rest().size() >= header.event_entry_size;) {
    const std::string_view attributes = cursor.take(header.event_entry_size - sizeof(FileSection));
    const std::string ids = read_part(file, cursor.read<FileSection>());
    // Events that all claim the same bytes would have a small file read thousands of times.
    id_bytes += ids.size();
    if (id_bytes > file.size()) throw damaged_header();
    add_event(attributes, ids);
  }
  if (header.data.size == 0) return header.data;
  const std::string table = file.read(header.data.offset + header.data.size, 64 * sizeof(FileSection));
  ByteCursor sections(table);
  for (std::uint64_t feature = 0; feature < 64; ++feature) {
    if ((header.features >> feature & 1) == 0) continue;
    const std::string bytes = read_part(file, sections.read<FileSection>());
    if (!bytes.empty()) read_feature(feature, bytes);
  }
  is_from_perf_stat = (header.features >> kStat & 1) != 0;
  return header.data;
}

void Header::read_record(const Record& record) {
  ByteCursor body(record.body);
  if (record.header.type == kAttributes) {
    const std::string_view attributes = body.take(ByteCursor(record.body, sizeof(std::uint32_t)).u32());
    add_event(attributes, body.rest());
  } else if (record.header.type == kFeature) {
    const std::uint64_t feature = body.u64();
    read_feature(feature, body.rest());
  } else if (record.header.type == kBuildId) {
    read_build_id(record.header, record.body);
  } else if (record.header.type == kEventUpdate && body.u64() == kNameUpdate) {
    const auto event = event_with_id(body.u64());
    if (const std::string_view name = body.c_string(); event && !name.empty()) events[*event].name = name;
  }
}

std::optional<std::size_t> Header::event_with_id(std::uint64_t id) const {
  // The records that perf makes up itself have no id.
  if (events.size() == 1 || (id == 0 && !events.empty())) return 0;
  const auto found = event_by_id_.find(id);
  return found == event_by_id_.end() ? std::nullopt : std::optional(found->second);
}

void Header::add_event(std::string_view attributes, std::string_view ids) {
  if (events.size() == limits::kListedEvents) {
    throw Error({}, fmt::format("is over the limit of {} listed events", with_commas(limits::kListedEvents)),
                "Record fewer at once.");
  }
  Event& event = events.emplace_back();
  attributes.copy(reinterpret_cast<char*>(&event.attributes), sizeof event.attributes);
  event.name = default_event_name(event.attributes);
  for (ByteCursor cursor(ids); !cursor.at_end();) event_by_id_[cursor.u64()] = events.size() - 1;
}

void Header::read_feature(std::uint64_t feature, std::string_view bytes) {
  ByteCursor cursor(bytes);
  switch (feature) {
    case kHostName:
      metadata.host = sized_string(cursor);
      break;
    case kKernelRelease:
      metadata.kernel = sized_string(cursor);
      break;
    case kArchitecture:
      architecture = sized_string(cursor);
      break;
    case kCpuModel:
      metadata.cpu_model = sized_string(cursor);
      break;
    case kEventNames:
      read_event_names(bytes);
      break;
    case kDirectoryFormat:
      is_one_of_several_files = true;
      break;
    case kCommandLine:
      for (std::uint32_t words = cursor.u32(); words > 0 && !cursor.at_end(); --words) {
        metadata.command += (metadata.command.empty() ? "" : " ") + sized_string(cursor);
      }
      break;
    case kClockReference: {
      cursor.skip(2 * sizeof(std::uint32_t));  // a version, and which clock
      const std::uint64_t wall_clock = cursor.u64();
      const std::uint64_t sample_clock = cursor.u64();
      if (cursor.ok()) epoch_offset = static_cast<std::int64_t>(wall_clock - sample_clock);
      break;
    }
    case kBuildIds:
      while (!cursor.at_end()) {
        const auto header = cursor.read<perf_event_header>();
        read_build_id(header, cursor.take(header.size - sizeof header));
      }
      break;
    default:
      break;
  }
}

void Header::read_event_names(std::string_view bytes) {
  ByteCursor cursor(bytes);
  const std::uint32_t count = cursor.u32();
  const std::uint32_t attributes_size = cursor.u32();
  for (std::size_t index = 0; index < std::min<std::size_t>(count, events.size()); ++index) {
    cursor.skip(attributes_size);
    const std::uint32_t ids = cursor.u32();
    if (std::string name = sized_string(cursor); !name.empty()) events[index].name = std::move(name);
    cursor.take_array(ids, sizeof(std::uint64_t));
  }
}

void Header::read_build_id(const perf_event_header& header, std::string_view body) {
  ByteCursor cursor(body, sizeof(std::int32_t));
  const std::string_view id = cursor.take(20);
  const std::size_t size = cursor.u8();
  cursor.skip(3);
  const int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (!cursor.ok() || mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) return;
  build_ids[std::string(cursor.c_string())] =
      to_hex((header.misc & kBuildIdHasSize) != 0 ? id.substr(0, size) : id);
}

}  // namespace flamewright::perf_data
