#include "analyzer/resolve/binary_store.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <system_error>

namespace flamewright {
namespace {

constexpr std::size_t kCacheBudget = std::size_t{32} << 20;
constexpr std::string_view kDeletedSuffix = " (deleted)";
constexpr std::string_view kVdsoPath = "[vdso]";
constexpr std::string_view kPeMagic = "MZ";

bool is_anonymous(std::string_view path) {
  return path.empty() || path == "//anon" || path == "[heap]" || path.starts_with("[stack") ||
         path.starts_with("[anon") || path.starts_with("/anon_hugepage") || path == "/dev/zero" ||
         path.starts_with("/SYSV");
}

bool is_64_bit_vdso(const MappingEvent& event) { return event.start > UINT32_MAX; }

// Every 64-bit process on a kernel has the same one.
RegularFile our_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(::getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  const std::size_t size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
  return RegularFile::in_memory({reinterpret_cast<const char*>(header), size});
}

// perf and the kernel keep 20 bytes of a build id, and older versions pad a shorter one with zeros.
bool is_same_build_id(std::string actual, std::string recorded) {
  constexpr std::size_t kRecordedDigits = 40;
  if (actual.empty()) return false;
  actual.resize(kRecordedDigits, '0');
  recorded.resize(kRecordedDigits, '0');
  return actual == recorded;
}

// Whether the event covers just the pages of one of the file's executable segments, as the loader maps them.
bool fits_code_segment(const ElfFile& elf, const MappingEvent& event) {
  return std::ranges::any_of(elf.segments(), [&](const Elf64_Phdr& segment) {
    return is_code_segment(segment) && page_start(segment.p_offset) == event.file_offset &&
           page_end(segment.p_offset + segment.p_filesz) == event.file_offset + event.length;
  });
}

}  // namespace

Mapping BinaryStore::map(const MappingEvent& event, Process& process, bool just_read) {
  std::string path = event.path;
  if (path.ends_with(kDeletedSuffix)) path.resize(path.size() - kDeletedSuffix.size());
  if (is_anonymous(path)) return {};
  const std::shared_ptr<Binary> binary = binary_for(event, path, process, just_read);
  if (binary->elf() == nullptr) {
    // Some JIT compilers map their code twice through a file in memory.
    return path.starts_with("/memfd:") ? Mapping{} : Mapping{binary, event.start - event.file_offset};
  }
  const std::uint64_t offset = path == kVdsoPath ? 0 : event.file_offset;
  return {binary, event.start - binary->elf()->address_of_mapping(offset, event.length).value_or(offset)};
}

std::shared_ptr<Binary> BinaryStore::binary_for(const MappingEvent& event, const std::string& path,
                                                Process& process, bool just_read) {
  const bool is_vdso = path == kVdsoPath;
  const std::uint64_t variant = is_vdso ? static_cast<std::uint64_t>(is_64_bit_vdso(event)) : event.inode;
  const std::string key =
      fmt::format("{}\n{}\n{}", path, event.build_id, event.build_id.empty() ? variant : 0);
  // On a running machine inode numbers are used again, and a file that was missing may be there now.
  const bool key_is_unique = !options_.live || !event.build_id.empty() || is_vdso;
  auto before = known(key);
  const bool may_retry = options_.live || (before && before->lacks_descriptor());
  if (before && key_is_unique && (before->elf() != nullptr || !may_retry)) return before;
  auto opened = open(event, path, process, just_read);
  if (before && opened->elf() == nullptr && before->lacks_descriptor() == opened->lacks_descriptor())
    return before;
  if (key_is_unique || opened->elf() == nullptr) binaries_[key] = opened;
  return opened;
}

std::shared_ptr<Binary> BinaryStore::known(const std::string& key) {
  const auto found = binaries_.find(key);
  if (found == binaries_.end()) return nullptr;
  if (options_.live) found->second->check_file();
  return found->second;
}

std::shared_ptr<Binary> BinaryStore::open(const MappingEvent& event, const std::string& path,
                                          Process& process, bool just_read) {
  const DescriptorShortageWatch shortage;
  std::shared_ptr<Binary> binary;
  const auto accept = [&](RegularFile file, bool is_certain) {
    if (file && (is_certain || is_same_file(file, event)))
      binary = adopt(std::move(file), event, path, process);
    return binary != nullptr;
  };
  const auto accept_cached = [&](std::string_view name) {
    if (options_.build_id_cache.empty() || event.build_id.empty()) return false;
    return accept(
        RegularFile::open(fmt::format("{}/{}", build_id_path(options_.build_id_cache, event.build_id), name)),
        false);
  };
  const auto unusable = [&](std::string trouble) {
    if (shortage.happened()) trouble = kDescriptorShortageAdvice;
    return std::make_shared<Binary>(path, event.build_id, std::move(trouble));
  };

  if (path == kVdsoPath) {
    const bool may_be_ours = is_64_bit_vdso(event) && (options_.same_kernel || !event.build_id.empty());
    return (may_be_ours && accept(our_vdso(), true)) || accept_cached("vdso") ? binary : unusable({});
  }
  if (!path.starts_with('/')) return unusable({});
  if (options_.live) {
    process.root = TargetRoot::of(event.pid, process.root);
    const std::string link =
        fmt::format("/proc/{}/map_files/{:x}-{:x}", event.pid, event.start, event.start + event.length);
    RegularFile mapped = RegularFile::open(link);
    mapped.set_location(*process.root, path);
    if (accept(std::move(mapped), just_read)) return binary;
  }
  RegularFile by_path = process.root->open(path);
  const int failure = by_path ? 0 : errno;
  const bool is_32_bit = by_path && by_path.read(EI_CLASS, 1) == "\x01";
  if (accept(by_path, false) || accept_cached("elf")) return binary;
  if (options_.live && accept(RegularFile::open(fmt::format("/proc/{}/exe", event.pid)), false))
    return binary;
  if (!process.root->is_ours() && accept(RegularFile::open(path), false)) return binary;
  // Moving a recording to another machine gives its binaries new inodes.
  if (may_be_copy(by_path, event) && accept(by_path, true)) {
    binary->set_doubt(
        "The file has another inode than the one that ran, and the recording has no build id to check it by. "
        "Record with 'perf record --buildid-mmap' to be sure.");
    return binary;
  }

  if (by_path && by_path.read(0, kPeMagic.size()) == kPeMagic) {
    binary = unusable(
        "It is a PE file, such as .NET's precompiled code, which no perf map lists. With DOTNET_ReadyToRun=0 "
        "all code is compiled and listed, at the cost of a slower start.");
    binary->set_keeps_frame_pointers();
    return binary;
  }
  if (is_32_bit) return unusable("Only 64-bit programs are supported.");
  const std::string cause = failure == 0
                                ? "The file there now is not the one that was running"
                                : "The file can't be read: " + std::generic_category().message(failure);
  return unusable(cause + (options_.live ? ". Keep it in place while recording, or record as root."
                                         : ". Put that build back, or run 'perf archive' where it was "
                                           "recorded and unpack the result into ~/.debug."));
}

// A build id is checked later, once the file is parsed.
bool BinaryStore::is_same_file(const RegularFile& file, const MappingEvent& event) const {
  if (!event.build_id.empty()) return true;
  if (options_.recorded_before != 0 && file.modified_at() > options_.recorded_before) return false;
  // overlayfs may put the number of its layer in the upper bits.
  return event.inode == 0 ? !options_.live
                          : (event.inode & UINT32_MAX) == (file.status().st_ino & UINT32_MAX);
}

bool BinaryStore::may_be_copy(const RegularFile& file, const MappingEvent& event) const {
  if (!file || !event.build_id.empty() || options_.recorded_before == 0 ||
      file.modified_at() > options_.recorded_before)
    return false;
  const auto elf = ElfFile::parse(file);
  return elf && fits_code_segment(*elf, event);
}

std::shared_ptr<Binary> BinaryStore::adopt(RegularFile file, const MappingEvent& event,
                                           const std::string& path, const Process& process) {
  const std::string key = fmt::format("{}\n{} {} {} {}", path, file.status().st_dev, file.status().st_ino,
                                      file.size(), file.modified_at());
  std::shared_ptr<Binary> binary = known(key);
  if (!binary || binary->elf() == nullptr) {
    auto elf = ElfFile::parse(std::move(file));
    if (!elf) return nullptr;
    binary = std::make_shared<Binary>(
        path, std::move(elf), DebugSearch{options_.debug_directory, options_.build_id_cache, process.root},
        options_.source_lines);
  }
  if (!event.build_id.empty() && !is_same_build_id(std::string(binary->build_id()), event.build_id))
    return nullptr;
  return binaries_[key] = binary;
}

void BinaryStore::trim() {
  absl::flat_hash_map<Binary*, long> keys_of;
  for (const auto& [key, binary] : binaries_) ++keys_of[binary.get()];
  std::vector<std::pair<std::size_t, Binary*>> by_size;
  std::size_t total = 0;
  for (auto& [binary, keys] : keys_of) {
    keys = binary->weak_from_this().use_count() == keys ? 0 : keys;
    if (keys != 0) total += by_size.emplace_back(binary->bytes_held(), binary).first;
  }
  absl::erase_if(binaries_, [&](const auto& entry) { return keys_of[entry.second.get()] == 0; });
  std::ranges::sort(by_size, std::greater());
  for (const auto& [size, binary] : by_size) {
    if (total <= kCacheBudget) break;
    binary->drop_caches();
    total -= size;
  }
}

}  // namespace flamewright
