#include "analyzer/resolve/notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/base/text.hpp"
#include "analyzer/resolve/files/descriptor_pool.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostNameNotes = 6;
constexpr std::size_t kMostModulesInNote = 4;
constexpr std::size_t kMostStopNotes = 3;
constexpr double kLeastStopShare = 0.001;
// Such as the shell that started the program. Their frames still show as "[module]".
constexpr double kLeastUnnamedShare = 0.01;

struct ModuleGap {
  const CodeSource* source = nullptr;
  std::int64_t samples = 0;
  StackId last_counted = StackId::root;
};

class GapCounter {
 public:
  // Counts a stack once for each source, however many of its frames are there.
  void count(const CodeSource* source, StackId stack, std::int64_t samples) {
    const auto [entry, is_new] = positions_.try_emplace(source, gaps_.size());
    if (is_new) gaps_.push_back({.source = source});
    ModuleGap& gap = gaps_[entry->second];
    if (std::exchange(gap.last_counted, stack) != stack) gap.samples += samples;
  }

  std::vector<ModuleGap> largest_first() && {
    std::ranges::stable_sort(gaps_, std::greater(), &ModuleGap::samples);
    return std::move(gaps_);
  }

 private:
  absl::flat_hash_map<const CodeSource*, std::size_t> positions_;
  std::vector<ModuleGap> gaps_;
};

std::string place_of(const CodeSource* source) {
  if (source == nullptr) return "code that no known mapping holds";
  if (source->kind() == FrameKind::kernel) return "the kernel";
  return source->kind() == FrameKind::jit ? "JIT code" : printable(source->path());
}

// "/bin/a (in 9 of 10 samples), /lib/b.so (4) and 2 more modules"
std::string list_of(std::span<const ModuleGap> gaps, std::int64_t total) {
  std::string list = fmt::format("{} (in {} of {})", place_of(gaps.front().source),
                                 with_commas(gaps.front().samples), counted(total, "sample"));
  const std::size_t shown = std::min(gaps.size(), kMostModulesInNote);
  for (const ModuleGap& gap : gaps.first(shown).subspan(1)) {
    list += fmt::format(", {} ({})", place_of(gap.source), with_commas(gap.samples));
  }
  if (shown < gaps.size())
    list += " and " + counted(static_cast<std::int64_t>(gaps.size() - shown), "more module");
  return list;
}

// A kind of note: how it begins, and where the rest of it comes from.
struct GapKind {
  std::string_view heading;
  std::string (CodeSource::*advice)() const;
  double least_share;
};

constexpr GapKind kMissingSymbols{"Symbols are missing for", &CodeSource::missing_symbols_advice,
                                  kLeastUnnamedShare};
constexpr GapKind kMissingLines{"Inlined calls or source lines are missing for",
                                &CodeSource::missing_lines_advice, kLeastUnnamedShare};
constexpr GapKind kDoubtfulFrames{"Frames may be wrong in", &CodeSource::doubt, 0};

// One note for all the modules that have the same remedy.
void add_module_notes(const GapKind& kind, const std::vector<ModuleGap>& gaps, std::int64_t total,
                      std::vector<std::string>& notes) {
  std::vector<std::pair<std::string, std::vector<ModuleGap>>> by_advice;
  for (const ModuleGap& gap : gaps) {
    std::string advice = gap.source == nullptr ? "" : (gap.source->*kind.advice)();
    // A shortage of descriptors spreads over many small modules, so it is reported whatever their share.
    const bool is_minor = static_cast<double>(gap.samples) < kind.least_share * static_cast<double>(total) &&
                          advice != kDescriptorShortageAdvice;
    if (advice.empty() || is_minor) continue;
    const auto group =
        std::ranges::find_if(by_advice, [&](const auto& known) { return known.first == advice; });
    if (group != by_advice.end()) {
      group->second.push_back(gap);
    } else {
      by_advice.emplace_back(std::move(advice), std::vector{gap});
    }
  }
  std::int64_t left_out = 0;
  for (std::size_t index = 0; index < by_advice.size(); ++index) {
    const auto& [advice, group] = by_advice[index];
    if (index >= kMostNameNotes) {
      left_out += std::ssize(group);
    } else {
      notes.push_back(fmt::format("{} {}. {}", kind.heading, list_of(group, total), advice));
    }
  }
  if (left_out != 0) {
    notes.push_back(fmt::format("{} {} with fewer samples.", kind.heading, counted(left_out, "more module")));
  }
}

void add_stop_notes(std::span<const ModuleGap> gaps, std::int64_t total, std::vector<std::string>& notes) {
  for (const ModuleGap& gap : gaps.first(std::min(gaps.size(), kMostStopNotes))) {
    if (static_cast<double>(gap.samples) < kLeastStopShare * static_cast<double>(total)) break;
    const bool is_jit = gap.source != nullptr && gap.source->kind() == FrameKind::jit;
    notes.push_back(fmt::format(
        "Unwinding stopped in {}, in {} of {}.{}", place_of(gap.source), with_commas(gap.samples),
        counted(total, "sample"),
        is_jit ? " JIT code needs frame pointers: start a JVM with -XX:+PreserveFramePointer." : ""));
  }
}

}  // namespace

std::vector<std::string> notes_on_gaps(const AddressProfile& profile, const std::vector<bool>& unnamed) {
  const StackTree& stacks = profile.rows().stacks();
  GapCounter missing_symbols;
  GapCounter stops;
  GapCounter present;
  for (std::size_t index = 1; index < stacks.size(); ++index) {
    const auto stack = static_cast<StackId>(index);
    const std::int64_t samples = profile.samples_at(stack);
    const CodeSource* outermost = nullptr;
    for (StackId node = stack; samples != 0 && node != StackId::root; node = stacks.parent(node)) {
      const std::size_t frame = index_of(stacks.frame(node));
      const AddressProfile::Location& location = profile.locations()[frame];
      if (unnamed[frame]) missing_symbols.count(location.code.source, stack, samples);
      if (is_code(location.kind)) {
        // Neighbouring frames are mostly in one module, and counting takes a hash lookup.
        if (outermost != location.code.source) present.count(location.code.source, stack, samples);
        outermost = location.code.source;
      }
      if (location.kind == FrameKind::marker && profile.rows().string(location.text) == kIncompleteMarker) {
        stops.count(outermost, stack, samples);
      }
    }
  }
  std::vector<std::string> notes;
  add_module_notes(kMissingSymbols, std::move(missing_symbols).largest_first(), profile.counters().kept,
                   notes);
  const std::vector<ModuleGap> modules = std::move(present).largest_first();
  add_module_notes(kMissingLines, modules, profile.counters().kept, notes);
  add_module_notes(kDoubtfulFrames, modules, profile.counters().kept, notes);
  add_stop_notes(std::move(stops).largest_first(), profile.counters().kept, notes);
  return notes;
}

}  // namespace flamewright
