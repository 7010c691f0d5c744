// The lesser files that come with a profile: kernel symbols, --nameattr and palette.map. And any name.

#include <cstdlib>
#include <sstream>

#include "analyzer/base/text.hpp"
#include "analyzer/diff/stable_name.hpp"
#include "analyzer/formats/inferno/names.hpp"
#include "analyzer/query/short_name.hpp"
#include "analyzer/render/name_attributes.hpp"
#include "analyzer/render/palette_map.hpp"
#include "analyzer/resolve/files/target_root.hpp"
#include "analyzer/resolve/kallsyms.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace flamewright;
  std::string text(reinterpret_cast<const char*>(data), size);

  Kallsyms symbols{std::istringstream(text)};
  symbols.find(symbols.address_of("_text").value_or(0) + 16);
  symbols.find(UINT64_MAX);

  const RegularFile file = RegularFile::in_memory(text);
  const SharedFd descriptor = file.descriptor();
  const std::string path = "/proc/self/fd/" + std::to_string(descriptor->get());
  MuteObserver observer;
  load_name_attributes(path, observer);
  load_palette_map(path, observer);

  const std::string shown = elide(printable(short_name(text)), 20);
  if (printable(shown) != shown || count_characters(shown) > 20) std::abort();
  if (!text.empty() && stable_name(text).empty()) std::abort();
  inferno::without_parameters(inferno::mend_rust_name(text));
  inferno::blank_out_addresses(text);
  return 0;
}
