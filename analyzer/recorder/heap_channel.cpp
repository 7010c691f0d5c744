#include "analyzer/recorder/heap_channel.hpp"

#include <fmt/format.h>
#include <sys/shm.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright {
namespace {

fw_heap_channel* attach_channel(int id) {
  void* const memory = id < 0 ? nullptr : ::shmat(id, nullptr, 0);
  if (memory != nullptr && reinterpret_cast<std::intptr_t>(memory) != -1)
    return static_cast<fw_heap_channel*>(memory);
  throw system_error(errno, {}, "cannot share memory with the command",
                     "Heap profiles take System V shared memory, whose limits 'ipcs -l' shows.");
}

}  // namespace

std::string heap_library() {
  const auto path = (std::filesystem::path(data_directory()) / "../../lib/flamewright/libflamewright-heap.so")
                        .lexically_normal();
  if (!std::filesystem::exists(path))
    throw Error(path, "is not installed", "Install the package flamewright-recorder, or run ./run build.");
  return path;
}

// Linux lets processes attach to memory that is marked for removal, so nothing is left after a crash.
HeapChannel::HeapChannel()
    : id_(::shmget(IPC_PRIVATE, sizeof(fw_heap_channel), 0644)), memory_(attach_channel(id_)) {
  ::shmctl(id_, IPC_RMID, nullptr);
  memory_->magic = FW_HEAP_MAGIC;
}

HeapChannel::HeapChannel(int id) : id_(id), memory_(attach_channel(id)) {
  if (memory_->magic == FW_HEAP_MAGIC) return;
  ::shmdt(memory_);
  throw Error(fmt::format("shared memory {}", id), "is not a heap channel of this version");
}

HeapChannel::~HeapChannel() { ::shmdt(memory_); }

std::vector<std::string> HeapChannel::environment() const {
  const std::string library = heap_library();
  if (library.find_first_of(" :") != std::string::npos) {
    throw Error(library, "can't be preloaded, since its path has a space or a colon",
                fmt::format("Install Flamewright elsewhere, or attach with {}.", Setting::pid));
  }
  const char* const others = std::getenv("LD_PRELOAD");
  return {fmt::format("LD_PRELOAD={} {}", library, others != nullptr ? others : ""),
          fmt::format("{}={}", FW_HEAP_VARIABLE, id_)};
}

}  // namespace flamewright
