#pragma once

#include <QObject>
#include <array>
#include <optional>

#include "gui/models/history.hpp"
#include "gui/models/job.hpp"
#include "gui/models/snapshot.hpp"

namespace flamewright::gui {

struct Selection {
  Symbol symbol;
  SymbolPath path;  // to the very frame that was chosen; empty when it was chosen from a list
  Direction direction = Direction::top_down;

  bool operator==(const Selection&) const = default;
};

struct Search {
  std::string text;
  bool is_pattern = false;
  std::string expression;
  std::optional<Pattern> pattern;  // empty without text, or with a `fault`
  std::string fault;
  // Of the samples that hold a match. Empty until counted.
  std::optional<double> head_share;
  std::optional<double> base_share;
};

struct Appearance {
  Direction direction = Direction::top_down;
  bool icicle = false;
  bool by_module = false;

  bool operator==(const Appearance&) const = default;
};

// What one window shows. Views change it and follow its signals, and so need not know one another.
class Session : public QObject {
  Q_OBJECT

 public:
  Session();

  // Null while nothing is open.
  const SharedSnapshot& snapshot() const { return snapshot_; }
  const OpenRequest& request() const { return request_; }
  // Null unless a result of `tune`, `check` or `trend` is open.
  const Overview* overview() const {
    return snapshot_ && snapshot_->document->overview ? &*snapshot_->document->overview : nullptr;
  }

  // What is open stays until the new has been read, and for good if that fails.
  void open(const OpenRequest& request);
  // Opens other sides, reading only what is not open already. Filters, zoom and selection stay.
  void rearrange(const OpenRequest& request);
  void reload();
  void close();
  bool busy() const { return loading_.busy() || filtering_.busy(); }
  void cancel();
  // So that a view whose work fails does not stay as it was in silence.
  void show_failures_of(Job& job);

  // The snapshot follows these a little later.
  const History<FilterState>& filter_states() const { return filter_states_; }
  void set_filter_state(const FilterState& filter_state);
  void add_filter(const FilterStep& step);
  void move_filter_state(int step);

  // All graphs of one direction zoom together.
  const History<SymbolPath>& zooms(Direction direction) const { return zooms_[index_of(direction)]; }
  void zoom_to(Direction direction, const SymbolPath& path);
  void move_zoom(Direction direction, int step);

  const std::optional<Selection>& selection() const { return selection_; }
  void select(const std::optional<Selection>& selection);

  const Search& search() const { return search_; }
  // Plain text ignores case unless it holds a capital.
  void set_search(const std::string& text, bool is_pattern);

  // Where the command line says that binaries and debug files are.
  std::vector<std::string> symbol_paths;

  const Appearance& appearance() const { return appearance_; }
  void set_appearance(const Appearance& appearance);

 signals:
  void opening();
  void opened();  // after changed(), when it is for other files
  void changed();
  void filter_state_changed();
  void zoom_changed();
  void selection_changed();
  void search_changed();
  void matches_counted();
  void appearance_changed();
  // `done` is from 0 to 1, or negative when unknown.
  void progressed(const QString& activity, double done);
  void settled();
  void warned(const flamewright::Problem& problem);
  void failed(const flamewright::Problem& problem);

 private:
  void load(const OpenRequest& request, std::shared_ptr<const Document> reusable, bool keep_view);
  void forget_view();
  void apply_filter_state();
  void show(SharedSnapshot snapshot);
  void give_up();
  void count_matches();

  OpenRequest request_;
  SharedSnapshot snapshot_;
  History<FilterState> filter_states_;
  History<FilterState> shown_filter_states_;  // to go back to when a filter fails
  std::array<History<SymbolPath>, 2> zooms_;
  std::optional<Selection> selection_;
  Search search_;
  Appearance appearance_;
  Job loading_;
  Job filtering_;
  Job counting_;
};

}  // namespace flamewright::gui
