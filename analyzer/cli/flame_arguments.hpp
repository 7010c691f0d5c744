#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/flags/selection_flags.hpp"
#include "analyzer/render/classic_palette.hpp"
#include "analyzer/render/flame_graph.hpp"

namespace flamewright {

// What `flame` was asked for.
struct FlameArguments {
  std::vector<std::string> paths;
  std::string output;
  Selection selection;
  FlameOptions options;  // as far as the flags alone settle them

  std::optional<std::string> title;
  std::string palette = "kind";  // that, "module", or a classic one
  std::optional<Shading> shading;
  std::optional<Gradient> background;
  std::optional<double> least_pixels;
  double total = 0;
  std::string name_attributes;
  std::string encoding;
  bool remember_colours = false;
  bool diffusion = false;
  bool chart = false;
  bool quiet = false;
  bool verbose = false;

  // The defaults of inferno-flamegraph.
  void follow_inferno();

  // Their defaults in --help are the values held now.
  void add_options(Command& command);
};

// The options for a profile as it was loaded, without what needs files or state: see FlameStylist.
FlameOptions flame_options(const FlameArguments& arguments, const LoadedProfile& loaded);

}  // namespace flamewright
