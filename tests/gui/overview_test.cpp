#include <QPlainTextEdit>

#include "analyzer/report/trend_report.hpp"
#include "analyzer/trend/commit_trend.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

class Overviews : public Viewer {
 protected:
  static std::string sample(const char* name) { return test::source_dir() / "tests/samples" / name; }
  std::string report() const { return the<QPlainTextEdit>("report").toPlainText().toStdString(); }
};

TEST_F(Overviews, ACheckOpensOnItsWorstBenchmarksDiff) {
  open({{sample("check-1")}});
  EXPECT_THAT(rows_of("Overview"),
              ElementsAre(testing::MatchesRegex("parse\\|\\+.*\\|regression\\|audit"), "later||new|"));
  EXPECT_THAT(rows_of("Highlights").at(0), HasSubstr("audit"));
  click_row("Overview", 1);
  EXPECT_THAT(report(), HasSubstr("not measured on both sides"));
  click_row("Overview", 0);
  EXPECT_THAT(label("graph heading"), HasSubstr("parse is 12.3% slower (±0.4)"));  // as `check` said
}

TEST_F(Overviews, AChecksReportOpensWithoutItsProfiles) {
  open({{scratch.write("report.json", test::read_file(sample("check-1/check.json")))}});
  EXPECT_THAT(report(), testing::AllOf(HasSubstr("- audit"), HasSubstr("--keep")));
}

TEST_F(Overviews, AHistoryAndItsJsonReportOpenAlike) {
  open({{sample("history-1")}});
  const std::string of_history = report();
  EXPECT_THAT(of_history, HasSubstr("change point"));
  StringSink json;
  write_trend_report(trends_of_history(read_history(sample("history-1"))), DiffFormat::json, json);
  open({{scratch.write("trend.json", json.text)}});
  EXPECT_EQ(report(), of_history);

  open({{scratch.write("cut.json", json.text.substr(0, json.text.size() / 2))}});
  EXPECT_THAT(label("banner"), HasSubstr("cut.json: is a damaged report"));
  open_stacks();
  EXPECT_THAT(frames_in_row(1), ElementsAre("main"));
}

TEST_F(Overviews, ASearchListsItsTrialsAfterItsSteps) {
  open({{sample("search-1.json")}, {}, {}, 3});
  EXPECT_THAT(rows_of("Overview"), Contains(testing::StartsWith("trial-2: steps=")));
  EXPECT_THAT(report(), HasSubstr("steps = "));
}

}  // namespace
}  // namespace flamewright::gui
