#include "analyzer/resolve/notes.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>

#include "analyzer/base/text.hpp"
#include "analyzer/resolve/files/descriptor_pool.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kMostModuleNotes = 6;
constexpr std::size_t kMostModulesInNote = 4;
constexpr std::size_t kMostStopNotes = 3;
constexpr double kLeastStopShare = 0.001;
// Such as the shell that started the program. Their frames still show as "[module]".
constexpr double kLeastUnsymbolizedShare = 0.01;

struct ModuleSamples {
  const CodeSource* source = nullptr;
  std::int64_t samples = 0;
  StackId last_counted = StackId::root;
};

// Counts, for each module, the samples that have a chosen frame in it.
class SampleTally {
 public:
  SampleTally(const Profile& profile, const CodeSources& sources)
      : profile_(profile), sources_(sources), by_stack_(profile.stacks().size()) {
    // A profile has one count of samples for each event.
    std::vector<MetricId> counts;
    for (const Metric& metric : profile.metrics()) {
      if (metric.sample_count && std::ranges::count(counts, *metric.sample_count) == 0)
        counts.push_back(*metric.sample_count);
    }
    for (std::size_t row = 0; row < profile.row_count(); ++row) {
      std::uint64_t samples = counts.empty() ? 1 : 0;
      for (const MetricId count : counts)
        samples += static_cast<std::uint64_t>(profile.row_values(count)[row]);
      const auto bounded = static_cast<std::int64_t>(std::min<std::uint64_t>(samples, INT32_MAX));
      by_stack_[index_of(profile.row_stacks()[row])] += bounded;
      total_ += bounded;
    }
  }

  std::int64_t total() const { return total_; }

  // `chosen` takes a node of the stack tree. Largest first.
  template <class Chosen>
  std::vector<ModuleSamples> count(const Chosen& chosen) const {
    const StackTree& tree = profile_.stacks();
    std::vector<ModuleSamples> modules(sources_.size());
    for (std::size_t index = 1; index < tree.size(); ++index) {
      const auto stack = static_cast<StackId>(index);
      for (StackId node = stack; by_stack_[index] != 0 && node != StackId::root; node = tree.parent(node)) {
        if (!chosen(node)) continue;
        const std::size_t id = index_of(profile_.frame(tree.frame(node)).module);
        modules[id].source = sources_[id].get();
        if (std::exchange(modules[id].last_counted, stack) != stack) modules[id].samples += by_stack_[index];
      }
    }
    std::erase_if(modules, [](const ModuleSamples& module) { return module.samples == 0; });
    std::ranges::stable_sort(modules, std::greater(), &ModuleSamples::samples);
    return modules;
  }

 private:
  const Profile& profile_;
  const CodeSources& sources_;
  std::vector<std::int64_t> by_stack_;
  std::int64_t total_ = 0;
};

std::string place_of(const CodeSource* source) {
  if (source == nullptr) return "code that no known mapping holds";
  if (source->type().privilege == Privilege::kernel) return "the kernel";
  return source->path() == kJitModule ? "JIT code" : printable(source->path());
}

// "/bin/a (in 9 of 10 samples), /lib/b.so (4) and 2 more modules"
std::string list_of(std::span<const ModuleSamples> modules, std::int64_t total) {
  std::string list = fmt::format("{} (in {} of {})", place_of(modules.front().source),
                                 with_commas(modules.front().samples), counted(total, "sample"));
  const std::size_t shown = std::min(modules.size(), kMostModulesInNote);
  for (const ModuleSamples& module : modules.first(shown).subspan(1)) {
    list += fmt::format(", {} ({})", place_of(module.source), with_commas(module.samples));
  }
  if (shown < modules.size())
    list += " and " + counted(static_cast<std::int64_t>(modules.size() - shown), "more module");
  return list;
}

std::string subject_of(std::span<const ModuleSamples> modules) {
  std::set<std::string_view> paths;
  for (const ModuleSamples& module : modules) paths.insert(module.source->path());
  return fmt::to_string(fmt::join(paths, "\n"));
}

// A kind of note: how it begins, and where the rest of it comes from.
struct ModuleNoteKind {
  std::string_view code;
  std::string_view heading;
  std::string (CodeSource::*advice)() const;
  double least_share;
};

constexpr ModuleNoteKind kMissingSymbols{kMissingSymbolsNote, "Symbols are missing for",
                                         &CodeSource::missing_symbols_advice, kLeastUnsymbolizedShare};
constexpr ModuleNoteKind kMissingLines{kMissingLinesNote, "Inlined calls or source lines are missing for",
                                       &CodeSource::missing_lines_advice, kLeastUnsymbolizedShare};
constexpr ModuleNoteKind kDoubtfulFrames{"doubtful-frames", "Frames may be wrong in", &CodeSource::doubt, 0};

// One note for all the modules that have the same remedy.
void add_module_notes(const ModuleNoteKind& kind, const std::vector<ModuleSamples>& modules,
                      std::int64_t total, std::vector<Note>& notes) {
  std::vector<std::pair<std::string, std::vector<ModuleSamples>>> by_advice;
  std::vector<ModuleSamples> left_out;
  for (const ModuleSamples& module : modules) {
    std::string advice = module.source == nullptr ? "" : (module.source->*kind.advice)();
    // A shortage of descriptors spreads over many small modules, so it is reported whatever their share.
    const bool is_minor =
        static_cast<double>(module.samples) < kind.least_share * static_cast<double>(total) &&
        advice != kDescriptorShortageAdvice;
    if (advice.empty() || is_minor) continue;
    const auto group =
        std::ranges::find_if(by_advice, [&](const auto& known) { return known.first == advice; });
    if (group != by_advice.end()) {
      group->second.push_back(module);
    } else if (by_advice.size() < kMostModuleNotes) {
      by_advice.emplace_back(std::move(advice), std::vector{module});
    } else {
      left_out.push_back(module);
    }
  }
  const auto add = [&](std::string text, std::span<const ModuleSamples> group) {
    notes.push_back({std::string(kind.code), std::move(text), subject_of(group), group.front().samples});
  };
  for (const auto& [advice, group] : by_advice)
    add(fmt::format("{} {}. {}", kind.heading, list_of(group, total), advice), group);
  if (!left_out.empty())
    add(fmt::format("{} {} with fewer samples.", kind.heading, counted(std::ssize(left_out), "more module")),
        left_out);
}

// Counting takes a walk over every stack, which is spared when no module has anything to say.
void add_notes_on_any_frame(const ModuleNoteKind& kind, const SampleTally& tally, const CodeSources& sources,
                            std::vector<Note>& notes) {
  const auto has_advice = [&](const auto& source) { return source && !((*source).*kind.advice)().empty(); };
  if (std::ranges::any_of(sources, has_advice))
    add_module_notes(kind, tally.count([](StackId) { return true; }), tally.total(), notes);
}

}  // namespace

void add_unwinding_notes(const Profile& profile, const CodeSources& sources, std::vector<Note>& notes) {
  const SampleTally tally(profile, sources);
  add_notes_on_any_frame(kDoubtfulFrames, tally, sources, notes);
  const auto marker = profile.strings().find(kIncompleteMarker);
  if (!marker) return;
  const StackTree& tree = profile.stacks();
  const std::vector<ModuleSamples> stops = tally.count([&](StackId node) {
    const StackId parent = tree.parent(node);
    return parent != StackId::root && profile.frame(tree.frame(parent)).function == *marker;
  });
  for (const ModuleSamples& stop : std::span(stops).first(std::min(stops.size(), kMostStopNotes))) {
    if (static_cast<double>(stop.samples) < kLeastStopShare * static_cast<double>(tally.total())) break;
    std::string advice = stop.source == nullptr ? "" : stop.source->unwinding_advice();
    if (stop.source != nullptr && stop.source->path() == kJitModule)
      advice = "The code of an unknown runtime can be unwound only if it keeps frame pointers.";
    notes.push_back({"unwinding-stopped",
                     fmt::format("Unwinding stopped in {}, in {} of {}.{}{}", place_of(stop.source),
                                 with_commas(stop.samples), counted(tally.total(), "sample"),
                                 advice.empty() ? "" : " ", advice),
                     place_of(stop.source), stop.samples});
  }
}

void add_runtime_notes(const std::map<std::string, std::int64_t>& caveats, std::int64_t samples,
                       std::vector<Note>& notes) {
  for (const auto& [text, count] : caveats) {
    if (static_cast<double>(count) < kLeastStopShare * static_cast<double>(samples)) continue;
    notes.push_back({"runtime-frames",
                     fmt::format("In {} of {}: {}", with_commas(std::min(count, samples)),
                                 counted(samples, "sample"), text),
                     text, count});
  }
}

void update_symbol_notes(const Profile& profile, const CodeSources& sources,
                         const std::vector<bool>& unsymbolized, std::vector<Note>& notes) {
  const auto has_source = [&](const std::string& path) {
    return std::ranges::any_of(sources, [&](const auto& source) { return source && source->path() == path; });
  };
  std::erase_if(notes, [&](const Note& note) {
    const std::vector<std::string> paths = absl::StrSplit(note.subject, '\n');
    return (note.code == kMissingSymbolsNote || note.code == kMissingLinesNote) &&
           std::ranges::all_of(paths, has_source);
  });
  const SampleTally tally(profile, sources);
  const auto lacks_symbol = [&](StackId node) {
    const FrameId frame = profile.stacks().frame(node);
    return unsymbolized[index_of(frame)] && !profile.frame(frame).type.in_interpreter;
  };
  add_module_notes(kMissingSymbols, tally.count(lacks_symbol), tally.total(), notes);
  add_notes_on_any_frame(kMissingLines, tally, sources, notes);
}

}  // namespace flamewright
