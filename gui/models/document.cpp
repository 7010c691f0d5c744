#include "gui/models/document.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <functional>

#include "analyzer/model/merger.hpp"
#include "analyzer/store/reading.hpp"
#include "gui/models/threads.hpp"

namespace flamewright::gui {
namespace {

std::string title_of(const std::vector<std::string>& paths) {
  std::filesystem::path path = paths.front();
  if (!path.has_filename()) path = path.parent_path();
  const std::string first = path == "-" ? "standard input" : path.filename().string();
  return paths.size() == 1 ? first : fmt::format("{} and {} more", first, paths.size() - 1);
}

SharedProfile sum_of(const std::vector<Runs::Run>& runs) {
  if (runs.size() == 1) return runs.front().profile;
  ProfileMerger merger(RowDetail::per_sample);
  for (const Runs::Run& run : runs) {
    placing_errors(run.name, [&] { merger.add(*run.profile); });
  }
  return make_large<Profile>(std::move(merger).build());
}

struct ReadSide {
  Runs runs;
  bool differential = false;
};

ReadSide read_side(const std::vector<std::string>& paths, const OpenRequest& request, Observer& observer) {
  const std::vector<std::string> files = request.selection.files(paths, observer);
  ReadSide side{{.title = title_of(paths), .paths = paths, .files = files, .from_store = are_slices(files)}};
  const auto add = [&](const std::string& name, LoadedProfile loaded) {
    if (!side.runs.each.empty() && side.differential != loaded.differential)
      throw Error(name, "files with one column of weights can't be added to files with two",
                  "Open them one by one.");
    side.differential = loaded.differential;
    side.runs.format =
        side.runs.each.empty() || side.runs.format == loaded.format ? loaded.format : "several";
    side.runs.each.push_back({name, make_large<Profile>(std::move(loaded.profile))});
    if (files.size() > 1 && name != side.runs.title)
      observer.progress("Reading files", side.runs.each.size(), files.size());
  };
  // Two stores are compared slice by slice, with no timeline.
  const bool sliced = side.runs.from_store && !request.base.empty();
  const ReadOptions options{.detail = sliced ? RowDetail::summed : RowDetail::per_sample, .addresses = true};
  flamewright::Selection selection = request.selection;
  selection.show_interpreter = true;  // snapshots fold it away, so that the user can undo that
  if (side.runs.from_store && !sliced) {
    add(side.runs.title, selection.load(files, observer, options));
  } else {
    selection.load_each(files, observer, options, add);
  }
  side.runs.sum = sum_of(side.runs.each);
  return side;
}

// The first column of two-column folded stacks.
Runs first_column(Runs runs) {
  for (Runs::Run& run : runs.each) {
    const Filter before{.metric = run.profile->metrics().front().name};
    run.profile = make_large<Profile>(apply_filter(*run.profile, before, RowDetail::summed));
  }
  runs.sum = sum_of(runs.each);
  runs.title = "its first column";
  runs.paths.clear();
  return runs;
}

// Null unless `document` holds those paths, read as they are wanted now.
const Runs* side_held(const Document& document, const std::vector<std::string>& paths, bool comparing) {
  const Runs& runs = document.base && document.base->paths == paths ? *document.base : document.head;
  const bool as_wanted = !runs.from_store || document.base.has_value() == comparing;
  return runs.paths == paths && as_wanted ? &runs : nullptr;
}

using SideReader = std::function<ReadSide(const std::vector<std::string>& paths)>;

Document load_chosen_row(Overview overview, const SideReader& side) {
  const auto runs_of = [&](const Overview::Profiles& profiles) {
    Runs runs = profiles.directory.empty() ? Runs{.sum = std::make_shared<Profile>(ProfileBuilder().build())}
                                           : side({profiles.directory}).runs;
    runs.title = profiles.title;
    return runs;
  };
  Document document{runs_of(overview.head)};
  if (!overview.base.directory.empty()) document.base = runs_of(overview.base);
  document.overview = std::move(overview);
  return document;
}

}  // namespace

std::string Document::title() const {
  return base ? fmt::format("{} against {}", head.title, base->title) : head.title;
}

std::vector<std::string> Document::files() const {
  std::vector<std::string> all = head.files;
  if (base) all.insert(all.end(), base->files.begin(), base->files.end());
  if (overview) all.push_back(overview->file);
  return all;
}

Document load_document(const OpenRequest& request, const Document* reusable, Observer& observer) {
  const auto side = [&](const std::vector<std::string>& paths) {
    const Runs* held = reusable != nullptr ? side_held(*reusable, paths, !request.base.empty()) : nullptr;
    return held != nullptr ? ReadSide{*held} : read_side(paths, request, observer);
  };
  if (request.head.size() == 1 && request.base.empty()) {
    for (const auto read : {tuning_overview, suite_overview, trend_overview}) {
      if (auto overview = read(request.head.front(), request.row))
        return load_chosen_row(std::move(*overview), side);
    }
  }
  Document document;
  if (!request.base.empty()) document.base = side(request.base).runs;
  ReadSide head = side(request.head);
  document.head = std::move(head.runs);
  if (request.is_preview) document.head.title = "Recording…";
  if (head.differential && !document.base) document.base = first_column(document.head);
  if (document.base && document.base->title == document.head.title && !request.base.empty()) {
    document.base->title = request.base.front();
    document.head.title = request.head.front();
  }
  return document;
}

}  // namespace flamewright::gui
