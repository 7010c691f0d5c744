#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <vector>

#include "analyzer/resolve/architectures.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/events.hpp"

// The kernel's records, from a live perf buffer or from perf.data. `event` is the one that wrote them.
namespace flamewright::perf_record {

struct Record {
  perf_event_header header{};
  std::string_view body;  // what follows the header
};

// These are empty for a record that has none.
std::optional<std::uint64_t> id_of(const Record& record, const perf_event_attr& event);
std::optional<std::uint64_t> time_of(const Record& record, const perf_event_attr& event);

// PERF_RECORD_MMAP or MMAP2. One that is cut short counts as not executable.
MappingEvent mapping(const Record& record);
// PERF_RECORD_FORK or EXIT.
ForkEvent task(const Record& record);
// PERF_RECORD_COMM.
NameEvent name(const Record& record);
// PERF_RECORD_LOST.
inline std::uint64_t lost(const Record& record) {
  return ByteCursor(record.body, sizeof(std::uint64_t)).u64();
}

struct CounterValue {
  std::uint64_t id = 0;
  std::uint64_t value = 0;
};

// A PERF_RECORD_SAMPLE. One object serves for all, so that its vectors are allocated once.
class Sample {
 public:
  // False when the record is shorter than its event's fields need. Views in `where` point into the record.
  // Without an `architecture` it has no registers. `raw_off_cpu` is for the samples of
  // `perf record --off-cpu` that keep their thread, period and call chain in their raw data.
  bool parse(const Record& record, const perf_event_attr& event, const Architecture* architecture,
             bool raw_off_cpu = false);

  SampleEvent where;
  std::uint64_t period = 0;
  std::vector<CounterValue> counters;  // the running totals of a group whose leader is sampled
  bool has_foreign_frames = false;     // a guest's, or those that the kernel left for a later record

 private:
  void read_counters(ByteCursor& cursor, std::uint64_t format);
  void read_chain(ByteCursor& cursor, int mode);
  bool read_off_cpu(std::string_view raw);
  void read_user_state(ByteCursor& cursor, const perf_event_attr& event, const Architecture* architecture);
  std::vector<std::uint64_t>* chain_for(int mode);

  std::vector<std::uint64_t> kernel_chain_;
  std::vector<std::uint64_t> user_chain_;
};

}  // namespace flamewright::perf_record
