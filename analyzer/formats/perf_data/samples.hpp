#pragma once

#include <vector>

#include "analyzer/formats/perf_data/header.hpp"
#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/events.hpp"

namespace flamewright::perf_data {

// The position among the header's events of the one that a record of the kernel's belongs to.
std::optional<std::size_t> event_of(const Record& record, const Header& header);

// Empty for a record that has none.
std::optional<std::uint64_t> time_of(const Record& record, const Event& event);

struct CounterValue {
  std::uint64_t id = 0;
  std::uint64_t value = 0;
};

// A PERF_RECORD_SAMPLE. One object serves for all, so that its vectors are allocated once.
class Sample {
 public:
  // False when the record is shorter than its event's fields need. Views in `where` point into the record.
  bool parse(const Record& record, const Event& event);

  SampleEvent where;
  std::uint64_t period = 0;
  std::vector<CounterValue> counters;  // the running totals of a group whose leader is sampled
  bool has_foreign_frames = false;     // a guest's, or those that the kernel left for a later record

 private:
  void read_counters(ByteCursor& cursor, std::uint64_t format);
  void read_chain(ByteCursor& cursor, int mode);
  bool read_off_cpu(std::string_view raw);
  void read_user_state(ByteCursor& cursor, const Event& event);
  std::vector<std::uint64_t>* chain_for(int mode);

  std::vector<std::uint64_t> kernel_chain_;
  std::vector<std::uint64_t> user_chain_;
};

}  // namespace flamewright::perf_data
