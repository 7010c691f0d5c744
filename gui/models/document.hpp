#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/base/observer.hpp"
#include "analyzer/tuning/results.hpp"
#include "analyzer/usecases/selection.hpp"
#include "gui/models/analysis.hpp"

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
  // For a result of `tune`, whose step of the same name is the head.
  std::shared_ptr<const tuning::Results> results;
  std::string results_directory;

  std::string title() const;
  // All that it was read from.
  std::vector<std::string> files() const;
};

struct OpenRequest {
  std::vector<std::string> head;
  std::vector<std::string> base;  // empty unless comparing
  flamewright::Selection selection;
  std::string step;  // which step of a `tune` result; by default its last
};

// Throws Error. A side that `reusable` holds already is not read again, which standard input can't be.
Document load_document(const OpenRequest& request, const Document* reusable, Observer& observer);

}  // namespace flamewright::gui
