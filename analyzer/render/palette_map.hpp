#pragma once

#include <map>
#include <string>

#include "analyzer/base/observer.hpp"
#include "analyzer/render/palette.hpp"

// Colours remembered by name from picture to picture, in lines such as "main->rgb(230,100,20)".
namespace flamewright {

using PaletteMap = std::map<std::string, Colour>;

// Empty when there is no such file.
PaletteMap load_palette_map(const std::string& path, Observer& observer);
void save_palette_map(const PaletteMap& colours, const std::string& path);

}  // namespace flamewright
