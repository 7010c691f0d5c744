#include "gui/app/exports.hpp"

#include <QBuffer>
#include <QImage>

#include "analyzer/query/summary.hpp"
#include "analyzer/report/diff_report.hpp"
#include "gui/widgets/graph_pane.hpp"

namespace flamewright::gui {
namespace {

bool has_ending(const std::string& path, const char* ending) {
  return QString::fromStdString(path).endsWith(ending, Qt::CaseInsensitive);
}

ExportWork writing(const Session& session, const std::string& path, const std::function<void(Sink&)>& write) {
  refuse_to_overwrite(path, session.snapshot()->document->files());
  return [path, write] {
    OutputFile file(path);
    write(file);
    file.commit();
  };
}

std::string describe_filter_state(const FilterState& filter_state) {
  std::string text;
  for (const FilterStep& step : filter_state.steps) text += ". " + step.label;
  return filter_state.range && !filter_state.baseline ? text + ". " + describe_range(*filter_state.range)
                                                      : text;
}

std::function<void(Sink&)> svg_writer(const Session& session, const GraphPane& pane) {
  const Snapshot& snapshot = *session.snapshot();
  const SideView& side = pane.view().role() == GraphRole::before ? *snapshot.base : snapshot.head;
  const SvgOptions options{
      .title = pane.view().role() == GraphRole::diff ? snapshot.document->title() : side.title,
      .subtitle = pane.heading() + describe_filter_state(snapshot.filter_state),
      .inverted = session.appearance().icicle};
  return [options, scene = pane.view().scene(), profile = side.analysis->profile](Sink& sink) {
    SvgOptions complete = options;
    complete.caveats = caveats(*profile, summarise(*profile));
    complete.frames_left_out = true;
    scene->write_svg(complete, sink);
  };
}

}  // namespace

ExportWork export_picture(const Session& session, const Workspace& workspace, const std::string& path) {
  const GraphPane* pane = workspace.current_graph();
  if (pane != nullptr && !pane->view().scene()) pane = nullptr;
  if (has_ending(path, ".svg")) {
    if (pane == nullptr)
      throw Error(path, "only a flame graph can be written as SVG", "Export this view as PNG.");
    return writing(session, path, svg_writer(session, *pane));
  }
  if (!has_ending(path, ".png"))
    throw Error(path, "is not named as a picture", "End its name in .svg or .png.");
  if (pane != &workspace.current_page()) {
    return writing(session, path, [image = workspace.current_page().grab().toImage()](Sink& sink) {
      sink.write(png_bytes(image));
    });
  }
  const FlameView& view = pane->view();
  return writing(session, path,
                 [scene = view.scene(), geometry = view.flame_geometry(), style = view.flame_style(),
                  ratio = view.devicePixelRatioF()](Sink& sink) {
                   sink.write(png_bytes(flame_image(*scene, geometry, style, ratio)));
                 });
}

ExportWork export_report(const Session& session, const std::string& path) {
  const SharedComparison comparison = session.snapshot()->comparison;
  const std::optional<DiffFormat> format = diff_format_for(path);
  if (!format) throw unknown_report_name(path);
  return writing(session, path,
                 [comparison, format](Sink& sink) { write_diff_report(*comparison, *format, {}, sink); });
}

std::string png_bytes(const QImage& image) {
  QBuffer buffer;
  if (!image.save(&buffer, "PNG")) throw Error({}, "the picture could not be made", "Try a smaller window.");
  return buffer.data().toStdString();
}

}  // namespace flamewright::gui
