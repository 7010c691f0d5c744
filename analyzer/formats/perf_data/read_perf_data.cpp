#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

#include "analyzer/base/mapped_file.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/formats/perf_data/perf_data.hpp"
#include "analyzer/formats/perf_data/replay.hpp"

namespace flamewright {
namespace perf_data {
namespace {

constexpr std::string_view kBigEndianMagic = "2ELIFREP";

constexpr std::size_t kBytesBetweenReleases = std::size_t{8} << 20;
// Records that wait to be put in order are no further behind the reader than this.
constexpr std::size_t kBytesReleased = std::size_t{256} << 20;

// A file's build ids follow its samples but are needed first, so one that comes through a pipe is put aside.
RegularFile copy_to_temporary_file(Reading& reading) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string directory = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = directory + "/flamewright-XXXXXX";
  UniqueFd fd(::mkostemp(path.data(), O_CLOEXEC));
  const auto failure = [&](int code) {
    return system_error(code, {}, "can't be copied to " + directory,
                        "Give the plain file by its name, or set TMPDIR to a directory with room.");
  };
  if (!fd) throw failure(errno);
  ::unlink(path.c_str());
  std::vector<char> block(std::size_t{1} << 18);
  while (const std::size_t size = reading.input.stream().read(block.data(), block.size())) {
    const ssize_t written = ::write(fd.get(), block.data(), size);
    if (written != static_cast<ssize_t>(size)) throw failure(written < 0 ? errno : ENOSPC);
    reading.report_progress();
  }
  return RegularFile(std::move(fd));
}

// Calls `every_so_often` as records are read, and as they are played.
void play_records(
    RecordStream& records, Header& header, std::int64_t written_at, Reading& reading,
    const std::function<void()>& every_so_often = [] {}) {
  std::size_t bytes = 0;
  const auto count = [&](const Record& record) {
    bytes += record.header.size;
    if (bytes < kBytesBetweenReleases) return;
    bytes = 0;
    every_so_often();
  };
  // In a pipe the header is known only once the first of the kernel's records has come.
  std::optional<Replay> replay;
  const auto started = [&]() -> Replay& {
    return replay ? *replay : replay.emplace(header, reading, written_at);
  };
  RecordOrder order([&](const Record& record) {
    count(record);
    started().play(record);
  });
  while (auto record = records.next()) {
    count(*record);
    if (record->header.type == kFinishedRound) {
      order.end_round();
    } else if (record->header.type >= kFirstToolRecord) {
      header.read_record(*record);
    } else {
      const auto event = header.event_of(*record);
      const auto time = event ? time_of(*record, header.events[*event].attributes) : std::nullopt;
      if (time) {
        order.add(std::move(*record), *time);
      } else {
        // perf sums the short waits, and writes them last, without a time. They need all the mappings.
        if (event && header.events[*event].is_off_cpu() && record->header.type == PERF_RECORD_SAMPLE)
          order.flush();
        started().play(*record);
      }
    }
  }
  order.flush();
  started().finish();
  if (records.is_damaged()) {
    reading.caution("damaged-file", "the file is damaged, so only its first part was read",
                    "Copy or record it again.");
  }
}

void caution_cut_off(Reading& reading) {
  if (reading.input.stream().cut_off()) return;  // Reading says so itself
  reading.caution("cut-off", "the file is cut off, so only its first part was read",
                  "Copy it again, or let perf end by itself or with Ctrl-C.");
}

void read_from_pipe_format(Reading& reading) {
  ByteStream& stream = reading.input.stream();
  stream.skip(stream.peek(kPipeHeaderBytes).size());
  RecordStream records([&](std::span<char> room) {
    reading.report_progress();
    return stream.read(room.data(), room.size());
  });
  Header header;
  play_records(records, header, RegularFile::open(reading.input.plain_path()).modified_at(), reading);
  if (!records.is_damaged() && records.ends_inside_record()) caution_cut_off(reading);
}

void refuse_other_uses(const Header& header) {
  if (header.is_from_perf_stat) {
    throw Error({}, "holds the counts of 'perf stat', which has no stacks",
                "Record with 'perf record -g' or 'flamewright record'.");
  }
  if (header.is_one_of_several_files) {
    throw Error({}, "is one part of a recording that perf split into a directory",
                "Give the output of 'perf script', or record without --threads and --kcore.");
  }
}

void read_from_file_format(Reading& reading) {
  const bool is_in_place = !reading.input.plain_path().empty();
  const RegularFile file =
      is_in_place ? RegularFile::open(reading.input.plain_path()) : copy_to_temporary_file(reading);
  if (!file) throw system_error(errno, {}, "can't be opened");
  Header header;
  const FileSection data = header.read_file(file);
  refuse_other_uses(header);

  const std::uint64_t present = file.size() - std::min(file.size(), data.offset);
  const std::uint64_t size = data.size == 0 ? present : std::min(data.size, present);
  const std::string activity = "reading " + reading.input.name();
  std::uint64_t done = 0;
  const auto copy = [&](std::span<char> room) {
    const std::size_t count =
        file.read_into(data.offset + done, room.first(std::min<std::uint64_t>(room.size(), size - done)));
    done += count;
    reading.observer.progress(activity, done, size);
    return count;
  };
  // Most of a DWARF recording is stack copies, of which unwinding reads only a few words.
  const SharedFd descriptor = file.descriptor();
  const MappedFile mapped(descriptor && size > 0 ? descriptor->get() : -1, file.size());
  RecordStream records =
      mapped.bytes().empty() ? RecordStream(copy) : RecordStream(mapped.bytes().substr(data.offset, size));
  const auto release = [&] {
    if (mapped.bytes().empty()) return;
    const std::size_t end = data.offset + records.position();
    mapped.release(end - std::min(end, kBytesReleased), end);
    reading.observer.progress(activity, records.position(), size);
  };
  try {
    play_records(records, header, is_in_place ? file.modified_at() : 0, reading, release);
  } catch (const Error&) {
    if (!mapped.was_cut()) throw;
  }
  if (mapped.was_cut())
    throw Error({}, "was cut short while it was being read", "Read it again once it is no longer written.");
  if (done != size) reading.observer.progress(activity, size, size);
  if (!records.is_damaged() && (size != data.size || records.ends_inside_record())) caution_cut_off(reading);
}

}  // namespace
}  // namespace perf_data

bool sniff_perf_data(std::string_view head) {
  return (head.starts_with(perf_data::kMagic) || head.starts_with(perf_data::kBigEndianMagic)) &&
         (head.size() < perf_data::kPipeHeaderBytes ||
          head.substr(0, perf_data::kPipeHeaderBytes).find('\0') != std::string_view::npos);
}

void read_perf_data(Reading& reading) {
  const std::string_view head = reading.input.head();
  if (!sniff_perf_data(head))
    throw Error({}, "is not a perf.data file", fmt::format("Leave out {}.", Setting::format));
  if (!head.starts_with(perf_data::kMagic)) {
    throw Error({}, "is a perf.data file from a big-endian machine", "Give the output of 'perf script'.");
  }
  if (ByteCursor(head, perf_data::kMagic.size()).u64() == perf_data::kPipeHeaderBytes) {
    perf_data::read_from_pipe_format(reading);
  } else {
    perf_data::read_from_file_format(reading);
  }
}

}  // namespace flamewright
