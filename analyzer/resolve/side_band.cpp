#include "analyzer/resolve/side_band.hpp"

#include <sys/mman.h>

#include "analyzer/resolve/byte_cursor.hpp"
#include "analyzer/resolve/elf/elf_file.hpp"

namespace flamewright::side_band {

MappingEvent mapping(const perf_event_header& header, std::string_view body) {
  ByteCursor fields(body);
  MappingEvent event{.pid = fields.read<std::int32_t>()};
  fields.skip(sizeof(std::int32_t));
  event.start = fields.u64();
  event.length = fields.u64();
  event.file_offset = fields.u64();
  event.is_executable = (header.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
  if (header.type == PERF_RECORD_MMAP2) {
    ByteCursor identity(fields.take(24));
    if ((header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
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

ForkEvent task(std::string_view body) {
  ByteCursor fields(body);
  ForkEvent event;
  for (std::int32_t* id : {&event.pid, &event.parent_pid, &event.tid, &event.parent_tid})
    *id = fields.read<std::int32_t>();
  return event;
}

NameEvent name(const perf_event_header& header, std::string_view body) {
  ByteCursor fields(body);
  return {.pid = fields.read<std::int32_t>(),
          .tid = fields.read<std::int32_t>(),
          .name = std::string(fields.c_string()),
          .exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
}

}  // namespace flamewright::side_band
