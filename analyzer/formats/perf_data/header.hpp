#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "analyzer/formats/perf_data/records.hpp"
#include "analyzer/model/metadata.hpp"
#include "analyzer/resolve/files/target_root.hpp"

namespace flamewright::perf_data {

inline constexpr std::string_view kMagic = "PERFILE2";
inline constexpr std::size_t kPipeHeaderBytes = 16;

struct Event {
  perf_event_attr attributes{};
  std::string name;  // as perf wrote it, or else made from the attributes

  bool has(std::uint64_t sample_field) const { return (attributes.sample_type & sample_field) != 0; }
  // The event of `perf record --off-cpu`.
  bool is_off_cpu() const {
    return attributes.type == PERF_TYPE_SOFTWARE && attributes.config == PERF_COUNT_SW_BPF_OUTPUT &&
           name.starts_with("offcpu-time");
  }
  // Since version 6.16, perf puts such a sample's thread, period and call chain in its raw data.
  bool has_raw_off_cpu_samples() const { return has(PERF_SAMPLE_RAW) && is_off_cpu(); }
  bool has_call_chains() const { return has(PERF_SAMPLE_CALLCHAIN) || has_raw_off_cpu_samples(); }
};

struct FileSection {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

// All that a recording says besides what happened. A file has it at both ends, and a pipe in its first
// records.
class Header {
 public:
  // Returns the data section, whose size is 0 when perf was killed. Throws Error.
  FileSection read_file(const RegularFile& file);
  // Ignores records that are not about the header.
  void read_record(const Record& record);

  // The position in `events` of the one that a record with this id belongs to.
  std::optional<std::size_t> event_with_id(std::uint64_t id) const;
  // The same for a record of the kernel's. perf sees to it that all events have their ids in the same place.
  std::optional<std::size_t> event_of(const Record& record) const {
    return event_with_id(events.size() <= 1 ? 0 : id_of(record, events.front().attributes).value_or(0));
  }

  std::vector<Event> events;
  absl::flat_hash_map<std::string, std::string> build_ids;  // by path
  Metadata metadata;
  std::string architecture;
  std::optional<std::int64_t> epoch_offset;  // from the times of samples to the wall clock's
  bool is_one_of_several_files = false;
  bool is_from_perf_stat = false;

 private:
  void add_event(std::string_view attributes, std::string_view ids);
  void read_feature(std::uint64_t feature, std::string_view bytes);
  void read_event_names(std::string_view bytes);
  void read_build_id(const perf_event_header& header, std::string_view body);

  absl::flat_hash_map<std::uint64_t, std::size_t> event_by_id_;
};

}  // namespace flamewright::perf_data
