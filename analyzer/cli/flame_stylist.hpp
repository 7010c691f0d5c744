#pragma once

#include <memory>
#include <optional>

#include "analyzer/cli/flame_arguments.hpp"
#include "analyzer/render/name_attributes.hpp"
#include "analyzer/render/palette_map.hpp"

namespace flamewright {

// Applies the flags of `flame` that change how single frames look, and keeps the files that they name.
class FlameStylist {
 public:
  FlameStylist(const FlameArguments& arguments, Observer& observer);

  // The stylist must outlive `options`.
  void apply_to(FlameOptions& options);
  void save_colours() const;

 private:
  void restyle(FrameLook& look, double share, bool two_columns);
  std::string as_utf8(std::string name) const;

  const FlameArguments& arguments_;
  std::optional<ClassicPalette> classic_;
  PaletteMap remembered_;
  std::map<std::string, NameAttributes> attributes_;
  std::shared_ptr<void> converter_;  // an iconv_t
};

}  // namespace flamewright
