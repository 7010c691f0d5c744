#include "gui/models/time_views.hpp"

#include <algorithm>

#include "analyzer/render/box_painter.hpp"
#include "gui/models/text.hpp"

namespace flamewright::gui {

QString thread_label(const Profile& profile, ThreadId thread) {
  if (thread == ThreadId::none) return "all threads";
  const Thread& named = profile.thread(thread);
  const QString name = plain_text(profile.string(named.name).substr(0, 100));
  return named.tid == 0 ? name : name + " (" + QString::number(named.tid) + ")";
}

std::vector<bool> marked_stacks(const Profile& profile, const std::optional<Pattern>& search,
                                const std::optional<Selection>& selection) {
  if (!search && !selection) return {};
  const FunctionTable functions(profile, Grouping::function, Unsymbolized::apart);
  std::vector<bool> chosen =
      search ? matching_functions(functions, *search) : std::vector<bool>(functions.size());
  if (const auto function = search || !selection ? std::nullopt : find_function(functions, selection->symbol))
    chosen[index_of(*function)] = true;
  const StackTree& tree = profile.stacks();
  std::vector<bool> marked(tree.size());
  for (std::size_t index = 1; index < tree.size(); ++index) {
    const auto stack = static_cast<StackId>(index);
    marked[index] = marked[index_of(tree.parent(stack))] || chosen[index_of(functions.of(tree.frame(stack)))];
  }
  return marked;
}

QString describe_moment(const Profile& profile, ThreadId thread, TimeRange moment) {
  constexpr int kMostFrames = 24;
  const StackTree& tree = profile.stacks();
  QStringList lines;
  StackId stack = stacks_over_time(profile, thread, moment, 1).front();
  for (; stack != StackId::root && lines.size() < kMostFrames; stack = tree.parent(stack))
    lines << brief_name(profile.string(profile.frame(tree.frame(stack)).function), 80);
  if (stack != StackId::root) lines << "…";
  return lines.join('\n');
}

SharedScene flame_chart(const Profile& profile, ThreadId thread, TimeRange range, std::size_t slices,
                        const std::optional<Pattern>& search) {
  constexpr std::size_t kMostRows = 512;
  const StackTree& tree = profile.stacks();
  BoxPainter painter(profile, false);
  std::vector<Tile> tiles{
      {.box = {.width = static_cast<std::int64_t>(slices)}, .name = "all", .paint = {.fill = kRootColour}}};
  std::vector<std::size_t> open;  // the tiles of the slice before, outermost first
  std::vector<const Frame*> frames;
  std::int64_t x = 0;
  for (StackId stack : stacks_over_time(profile, thread, range, slices)) {
    for (frames.clear(); stack != StackId::root; stack = tree.parent(stack))
      frames.push_back(&profile.frame(tree.frame(stack)));
    std::ranges::reverse(frames);
    frames.resize(std::min(frames.size(), kMostRows));
    open.resize(std::min(open.size(), frames.size()));
    for (std::size_t depth = 0; depth < frames.size(); ++depth) {
      const FrameKind kind = frames[depth]->kind();
      const Function function{profile.string(frames[depth]->function),
                              kind == FrameKind::inlined ? FrameKind::user : kind};
      if (depth < open.size() && tiles[open[depth]].name == function.name &&
          tiles[open[depth]].kind == function.kind) {
        ++tiles[open[depth]].box.width;
        continue;
      }
      open.resize(depth);
      open.push_back(tiles.size());
      const Box box{.depth = static_cast<std::uint32_t>(depth + 1), .x = x, .width = 1};
      tiles.push_back({.box = box,
                       .name = function.name,
                       .kind = function.kind,
                       .paint = {.fill = painter.fill(box, function)},
                       .matched = search && search->matches(function.name)});
    }
    ++x;
  }
  return std::make_shared<Scene>(nullptr, std::move(tiles), 0, painter.legend());
}

}  // namespace flamewright::gui
