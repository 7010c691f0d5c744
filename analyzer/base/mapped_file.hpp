#pragma once

#include <cstddef>
#include <string_view>

namespace flamewright {

// Touching a mapped page that its file no longer has raises SIGBUS. This installs the handler with which a
// MappedFile reads zeros there instead. A program calls it once, at its start.
void guard_mapped_files();

// A file's bytes without copying them, for a reader that looks at only a small part.
class MappedFile {
 public:
  // bytes() is empty when the file can't be mapped, or when the program has not called guard_mapped_files().
  MappedFile(int descriptor, std::size_t size);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }
  // Whether the file got shorter, so that some bytes were read as zeros.
  bool was_cut() const;
  // Gives back the memory of a range of bytes, which stay readable.
  void release(std::size_t begin, std::size_t end) const;

 private:
  std::string_view bytes_;
};

}  // namespace flamewright
