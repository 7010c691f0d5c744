#include "analyzer/resolve/symbols/debug_files.hpp"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fmt/format.h>
#include <libdeflate.h>
#include <lzma.h>

#include <cstdlib>
#include <mutex>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/resolve/byte_cursor.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kLargestEmbeddedFile = std::size_t{256} << 20;

std::uint32_t checksum_of(const RegularFile& file) {
  constexpr std::uint64_t kBlock = 1 << 20;
  std::uint32_t checksum = 0;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kBlock) {
    const std::string block = file.read(offset, kBlock);
    checksum = libdeflate_crc32(checksum, block.data(), block.size());
  }
  return checksum;
}

std::shared_ptr<const ElfFile> find_by_build_id(const std::string& build_id, const DebugSearch& search) {
  if (build_id.empty()) return nullptr;
  std::vector<std::string> paths =
      search.index ? search.index->paths_of(build_id) : std::vector<std::string>();
  paths.push_back(build_id_path(search.directory, build_id) + ".debug");
  if (!search.cache.empty()) paths.push_back(build_id_path(search.cache, build_id) + "/debug");
  return first_that_fits(paths, search, [&](const ElfFile& file) {
    // A stripped binary has the same id, and nothing to add.
    return file.build_id() == build_id &&
           (!file.has_code() || file.section(".symtab") != nullptr || file.has_dwarf());
  });
}

std::shared_ptr<const ElfFile> find_by_link(const ElfFile& binary, const std::string& path,
                                            const DebugSearch& search) {
  const ElfSection* section = binary.section(".gnu_debuglink");
  if (section == nullptr) return nullptr;
  const std::string link = binary.contents(*section);
  ByteCursor cursor(link);
  const std::string name(cursor.c_string());
  cursor.skip(-cursor.position() % 4);
  const std::uint32_t checksum = cursor.u32();
  if (!cursor.ok() || name.find('/') != std::string::npos) return nullptr;
  const std::string directory = path.substr(0, path.rfind('/') + 1);
  return first_that_fits(
      {directory + name, directory + ".debug/" + name, search.directory + directory + name}, search,
      [&](const ElfFile& file) {
        if (file.section(".symtab") == nullptr && file.section(".debug_info") == nullptr) return false;
        if (binary.build_id().empty()) return checksum_of(file.file()) == checksum;
        return file.build_id() == binary.build_id();
      });
}

// The client is loaded only when wanted: with libcurl and its TLS libraries it would slow every start.
// `finder` names one of its functions, which all have one signature.
std::shared_ptr<const ElfFile> download(const std::string& build_id, const char* finder) {
  const char* servers = std::getenv(DEBUGINFOD_URLS_ENV_VAR);
  if (build_id.empty() || servers == nullptr || *servers == '\0') return nullptr;
  const AsUser user;  // the client keeps its cache in the user's home
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  static void* const library = ::dlopen("libdebuginfod.so.1", RTLD_NOW);
  if (library == nullptr) return nullptr;
  const auto begin = reinterpret_cast<decltype(&debuginfod_begin)>(::dlsym(library, "debuginfod_begin"));
  const auto end = reinterpret_cast<decltype(&debuginfod_end)>(::dlsym(library, "debuginfod_end"));
  const auto find = reinterpret_cast<decltype(&debuginfod_find_debuginfo)>(::dlsym(library, finder));
  if (begin == nullptr || end == nullptr || find == nullptr) return nullptr;
  const std::unique_ptr<debuginfod_client, decltype(end)> client(begin(), end);
  if (!client) return nullptr;
  // A length of 0 says that the id is in hex.
  char* cached_at = nullptr;
  make_room_for_descriptors();
  RegularFile downloaded(
      UniqueFd(find(client.get(), reinterpret_cast<const unsigned char*>(build_id.c_str()), 0, &cached_at)));
  const std::unique_ptr<char, decltype(&std::free)> path(cached_at, &std::free);
  if (path) downloaded.set_location({}, path.get());
  auto file = ElfFile::parse(std::move(downloaded));
  return file && file->build_id() == build_id ? file : nullptr;
}

std::shared_ptr<const ElfFile> download_debug_file(const std::string& build_id) {
  return download(build_id, "debuginfod_find_debuginfo");
}

std::string decompress_xz(std::string_view packed) {
  lzma_stream stream = LZMA_STREAM_INIT;
  lzma_ret status = lzma_stream_decoder(&stream, kLargestEmbeddedFile, 0);
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> closer(&stream, lzma_end);
  stream.next_in = reinterpret_cast<const std::uint8_t*>(packed.data());
  stream.avail_in = packed.size();
  std::string bytes;
  while (status == LZMA_OK && bytes.size() < kLargestEmbeddedFile) {
    bytes.resize(stream.total_out * 2 + 65536);
    stream.next_out = reinterpret_cast<std::uint8_t*>(bytes.data()) + stream.total_out;
    stream.avail_out = bytes.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  bytes.resize(status == LZMA_STREAM_END ? stream.total_out : 0);
  return bytes;
}

}  // namespace

std::shared_ptr<const ElfFile> first_that_fits(const std::vector<std::string>& paths,
                                               const DebugSearch& search,
                                               absl::FunctionRef<bool(const ElfFile&)> fits) {
  for (const std::string& path : paths) {
    if (auto file = ElfFile::parse(search.root->open(path)); file && fits(*file)) return file;
    if (search.root->is_ours()) continue;
    if (auto file = ElfFile::parse(RegularFile::open(path)); file && fits(*file)) return file;
  }
  return nullptr;
}

std::string build_id_path(const std::string& directory, const std::string& build_id) {
  return fmt::format("{}/.build-id/{:.2}/{}", directory, build_id,
                     build_id.size() > 2 ? build_id.substr(2) : "");
}

std::string perf_cache_directory() {
  if (const char* directory = std::getenv("PERF_BUILDID_DIR")) return directory;
  const char* home = std::getenv("HOME");
  return home == nullptr ? std::string() : std::string(home) + "/.debug";
}

std::shared_ptr<const ElfFile> download_executable(const std::string& build_id) {
  return download(build_id, "debuginfod_find_executable");
}

std::shared_ptr<const ElfFile> find_debug_file(const std::string& build_id, const DebugSearch& search) {
  if (auto file = find_by_build_id(build_id, search)) return file;
  return download_debug_file(build_id);
}

std::shared_ptr<const ElfFile> find_debug_file(const ElfFile& binary, const std::string& path,
                                               const DebugSearch& search) {
  if (auto file = find_by_build_id(binary.build_id(), search)) return file;
  if (auto file = find_by_link(binary, path, search)) return file;
  return download_debug_file(binary.build_id());
}

std::shared_ptr<const ElfFile> find_shared_debug_file(const ElfFile& debug_file, const DebugSearch& search) {
  const ElfSection* section = debug_file.section(".gnu_debugaltlink");
  if (section == nullptr) return nullptr;
  const std::string link = debug_file.contents(*section);
  ByteCursor cursor(link);
  const std::string_view path = cursor.c_string();
  const std::string build_id = to_hex(cursor.rest());
  if (build_id.empty()) return nullptr;
  if (auto file = find_by_build_id(build_id, search)) return file;
  std::vector paths{std::string(path)};
  // A relative path climbs from the debug file to the .dwz directory.
  if (const std::size_t at = path.find("/.dwz/"); at != std::string_view::npos) {
    paths.push_back(search.directory + std::string(path.substr(at)));
  }
  if (auto file = first_that_fits(paths, search,
                                  [&](const ElfFile& found) { return found.build_id() == build_id; })) {
    return file;
  }
  return download_debug_file(build_id);
}

std::shared_ptr<const ElfFile> embedded_debug_file(const ElfFile& binary) {
  const ElfSection* section = binary.section(".gnu_debugdata");
  return section == nullptr
             ? nullptr
             : ElfFile::parse(RegularFile::in_memory(decompress_xz(binary.contents(*section))));
}

}  // namespace flamewright
