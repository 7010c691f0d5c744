#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/usecases/selection.hpp"
#include "gui/models/analysis.hpp"
#include "gui/models/overview.hpp"

namespace flamewright::gui {

// One side of what is open: a file, a directory of repeats, or a store.
struct Runs {
  struct Run {
    std::string name;
    SharedProfile profile;
  };

  std::string title;
  std::string format;
  std::vector<std::string> paths;  // as they were asked for
  std::vector<std::string> files;  // that those stand for
  bool from_store = false;
  // A store is one run with a timeline when it is alone, and in a comparison a run for each slice.
  std::vector<Run> each;
  SharedProfile sum;
};

struct Document {
  Runs head;
  std::optional<Runs> base;
  std::optional<Overview> overview;  // whose chosen row the sides belong to

  std::string title() const;
  // All that it was read from.
  std::vector<std::string> files() const;
};

struct OpenRequest {
  std::vector<std::string> head;
  std::vector<std::string> base;  // empty unless comparing
  flamewright::Selection selection;
  std::optional<std::size_t> row;  // of an Overview
  bool is_preview = false;         // of a recording under way
};

// Throws Error. A side that `reusable` holds already is not read again, which standard input can't be.
Document load_document(const OpenRequest& request, const Document* reusable, Observer& observer);

}  // namespace flamewright::gui
