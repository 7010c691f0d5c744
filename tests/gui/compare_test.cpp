#include <QApplication>
#include <QToolTip>

#include "analyzer/base/time.hpp"
#include "analyzer/diff/comparison.hpp"
#include "gui/widgets/flame_chart_view.hpp"
#include "gui/widgets/heat_map_view.hpp"
#include "gui/widgets/theme.hpp"
#include "gui/widgets/track_view.hpp"
#include "tests/gui/inputs.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

// Across, from one share of the width to another.
void drag(QAbstractScrollArea& view, double from, double to, Qt::KeyboardModifiers modifiers = {}) {
  const auto at = [&](double share) {
    return QPoint(qRound(view.viewport()->width() * share), view.viewport()->height() / 2);
  };
  QTest::mousePress(view.viewport(), Qt::LeftButton, modifiers, at(from));
  QTest::mouseMove(view.viewport(), at(to));
  QTest::mouseRelease(view.viewport(), Qt::LeftButton, modifiers, at(to));
  Job::wait_for_all();
}

TEST_F(Viewer, ADiffColoursOnlyWhatChangedAndListsItFirst) {
  open({{write_runs(scratch, "head", "app", true)}, {write_runs(scratch, "base", "app", false)}});
  EXPECT_THAT(label("graph heading"), HasSubstr("Cause: validate (new)"));
  EXPECT_EQ(colour_of("validate"), to_qcolor(change_colour(0.2)));
  EXPECT_EQ(colour_of("parse"), to_qcolor(change_colour(0, false)));
  click_tab("Changes");
  EXPECT_THAT(rows_of("Changes")[0], testing::EndsWith("|significant, new|validate"));

  press(Qt::Key_E, Qt::ControlModifier | Qt::ShiftModifier);
  answer_dialog(scratch / "report.md");
  EXPECT_THAT(test::read_file(scratch / "report.md"), HasSubstr("validate"));
}

TEST_F(Viewer, SwappingSidesTurnsARegressionIntoAnImprovementWithoutReadingAgain) {
  open({{write_runs(scratch, "head", "app", true)}, {write_runs(scratch, "base", "app", false)}});
  for (const char* directory : {"head", "base"}) std::filesystem::remove_all(scratch / directory);
  pick_in_file_menu("&Swap before and after");
  EXPECT_EQ(window->windowTitle(), "base against head");
  EXPECT_THAT(label("graph heading"), HasSubstr("Cause: validate (gone)"));
  pick_in_file_menu("&Swap before and after");
  EXPECT_EQ(window->windowTitle(), "head against base");
  EXPECT_THAT(label("graph heading"), HasSubstr("Cause: validate (new)"));
}

TEST_F(Viewer, TheSlicesOfAStoreAreRepeatedRunsInAComparison) {
  const std::string head = write_store(scratch, "head", 6000), base = write_store(scratch, "base", 4000);
  open({{head}});
  window->session().rearrange({{head}, {base}});
  Job::wait_for_all();
  const SharedComparison comparison = window->session().snapshot()->comparison;
  ASSERT_NE(comparison, nullptr);
  EXPECT_EQ(comparison->base.runs.size(), 5U);
  EXPECT_EQ(comparison->head.runs.size(), 5U);
  EXPECT_EQ(comparison->basis, Basis::second);
  EXPECT_THAT(label("graph heading"), HasSubstr("costs 20.0% more"));

  pick_in_file_menu("Stop comparin&g");
  EXPECT_NE(visible<TrackView>(), nullptr);
}

TEST_F(Viewer, AnExportNeverReplacesAFileOfAnOpenDirectory) {
  const std::string head = write_runs(scratch, "head", "app", true);
  const std::string run = scratch.write("head/5.json", "app;main;parse 4000\n");
  open({{head}, {write_runs(scratch, "base", "app", false)}});
  EXPECT_THROW(export_report(window->session(), run), Error);
  EXPECT_NO_THROW(export_report(window->session(), head + "/report.json"));
}

TEST_F(Viewer, SidesZoomTogetherEvenWhenTheProgramWasRenamed) {
  open({{write_runs(scratch, "head", "app-new", true)}, {write_runs(scratch, "base", "app-old", false)}});
  click_tab("Side by side");
  click_frame("send");
  int zoomed = 0;
  for (QWidget* widget : window->workspace().current_page().findChildren<QWidget*>()) {
    const auto* view = dynamic_cast<FlameView*>(widget);
    if (view != nullptr && view->scene()->row(3).size() == 1 && view->scene()->row(3)[0]->name == "send")
      ++zoomed;
  }
  EXPECT_EQ(zoomed, 2);
}

TEST_F(Viewer, AFilterThatLeavesNothingToCompareIsTakenBack) {
  open({{write_runs(scratch, "head", "app", true)}, {write_runs(scratch, "base", "app", false)}});
  pick_for_frame("validate", "Only stacks with validate");
  EXPECT_THAT(label("banner"), HasSubstr("no samples"));
  EXPECT_EQ(visible<QWidget>("filters"), nullptr);
  EXPECT_THAT(frames_in_row(3), ElementsAre("parse", "send", "validate"));
}

TEST_F(Viewer, TwoColumnStacksOpenAsADiff) {
  open_stacks("main;old 500 0\nmain;same 500 500\n");
  click_frame("old");
  EXPECT_THAT(label("selected costs"), HasSubstr("50.0% → 0.0%"));
}

TEST_F(Viewer, DraggingARangeFiltersEveryViewAndASecondCompares) {
  open({{write_phases(scratch)}});
  EXPECT_THAT(frames_in_row(3), ElementsAre("early", "late"));
  drag(the<TrackView>(), 0.3, 0.5);
  EXPECT_THAT(frames_in_row(3), ElementsAre("early"));
  EXPECT_EQ(rows_of("Highlights")[0], "100.0%|100.0%|early");
  drag(the<TrackView>(), 0.95, 0.75, Qt::ShiftModifier);
  click_frame("late");
  EXPECT_THAT(label("selected costs"), HasSubstr("0.0% → 100.0%"));
  press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_THAT(frames_in_row(3), ElementsAre("early"));
}

TEST_F(Viewer, HoveringOnATrackShowsTheStackAndASearchMarksWhereItRan) {
  open({{write_phases(scratch)}});
  QWidget* tracks = the<TrackView>().viewport();
  const auto at = [&](double share) {
    return QPoint(qRound(share * tracks->width()), tracks->fontMetrics().height() + 9);
  };
  QHelpEvent rest(QEvent::ToolTip, at(0.9), tracks->mapToGlobal(at(0.9)));
  QApplication::sendEvent(tracks, &rest);
  EXPECT_THAT(QToolTip::text().toStdString(), testing::ContainsRegex("late.*main"));
  window->session().set_search("early", false);
  Job::wait_for_all();
  const QImage picture = tracks->grab().toImage();
  EXPECT_EQ(picture.pixelColor(at(0.35)), to_qcolor(kMatchColour));
  EXPECT_NE(picture.pixelColor(at(0.9)), to_qcolor(kMatchColour));
}

TEST_F(Viewer, TheFlameChartHasCallsInOrderOfTimeAndDraggingZoomsIn) {
  open({{write_phases(scratch)}});
  click_tab("Flame chart");
  const auto calls = [&] {
    Texts names;
    for (const Tile* tile : the<FlameChartView>().scene()->row(3)) names.emplace_back(tile->name);
    return names;
  };
  EXPECT_THAT(calls(), ElementsAre("early", "late"));
  drag(the<FlameChartView>(), 0.6, 0.9);
  EXPECT_THAT(calls(), ElementsAre("late"));
}

TEST_F(Viewer, TwoRangesOfAStoreAreComparedSliceBySlice) {
  open({{write_store(scratch, "store", 4000)}});
  window->session().set_filter_state({.range = TimeRange{3'001'000'000, 5 * kNanosPerSecond},
                                      .baseline = TimeRange{0, 3 * kNanosPerSecond}});
  Job::wait_for_all();
  const Comparison& comparison = *window->session().snapshot()->comparison;
  EXPECT_EQ(comparison.base.runs.size(), 3);
  EXPECT_EQ(comparison.head.runs.size(), 2);
}

TEST_F(Viewer, CausesLeaveOutTheirCallers) {
  open({{write_runs(scratch, "head", "app", true)}, {write_runs(scratch, "base", "app", false)}});
  EXPECT_THAT(rows_of("Highlights"), ElementsAre(testing::EndsWith("|validate")));
}

TEST_F(Viewer, AColumnWidensForAFigure) {
  const char* figure = "+12,165.4% (±1,191.0)";
  TableView table(window->session(), "figures", TableView::Choosing::never);
  table.rows().load([figure] {
    return std::make_shared<Table>(
        Table{1, {{"Change", {}, CellStyle::change, [figure](std::size_t) { return figure; }}}});
  });
  Job::wait_for_all();
  EXPECT_GE(table.columnWidth(0), table.fontMetrics().horizontalAdvance(figure) + 12);
}

TEST_F(Viewer, TheHeatMapChoosesTimeByMouseAndByKeys) {
  open({{write_phases(scratch)}});
  click_tab("Heat map");
  drag(the<HeatMapView>(), 0.6, 0.9);
  EXPECT_THAT(frames_in_row(3), ElementsAre("late"));
  press(Qt::Key_Delete);
  press(Qt::Key_Right);
  EXPECT_THAT(frames_in_row(3), ElementsAre("early"));
}

TEST_F(Viewer, ClickingAStepShowsItAgainstTheOneBefore) {
  open({{write_tuning_results(scratch)}});
  EXPECT_EQ(rows_of("Overview")[1], "checked|40,000||25.0 µs||");
  EXPECT_THAT(label("graph heading"), HasSubstr("% less"));
  EXPECT_THROW(export_report(window->session(), scratch / "results.json"), Error);
  click_row("Overview", 1);
  EXPECT_THAT(label("graph heading"), HasSubstr("% more"));
  click_row("Overview", 0);
  EXPECT_THAT(frames_in_row(3), ElementsAre("parse", "send"));
}

}  // namespace
}  // namespace flamewright::gui
