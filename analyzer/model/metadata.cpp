#include "analyzer/model/metadata.hpp"

#include <string_view>

namespace flamewright {

std::string gist_of(std::string note) {
  std::erase_if(
      note, [](char byte) { return std::string_view("0123456789,.s").find(byte) != std::string_view::npos; });
  return note;
}

}  // namespace flamewright
