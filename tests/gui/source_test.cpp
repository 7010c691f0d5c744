#include <fmt/format.h>
#include <unistd.h>

#include <QItemSelectionModel>
#include <cstdlib>

#include "gui/models/disassembly.hpp"
#include "tests/gui/viewer.hpp"

namespace flamewright::gui {
namespace {

class ViewerOfARecording : public Viewer {
 protected:
  void SetUp() override {
    NEEDS(::geteuid() == 0, "root");
    NEEDS(std::filesystem::exists(test::build_dir() / "workloads/division"), "the recorder's workloads");
    const std::string profile = scratch / "division.pprof";
    const std::string command =
        fmt::format("{}/bin/flamewright-record -q -F 1999 -o {} -- {}/workloads/division 150",
                    test::build_dir().string(), profile, test::build_dir().string());
    ASSERT_EQ(std::system(command.c_str()), 0);
    open({{profile}});
  }

  int row_with(const QString& table, const std::string& text) const {
    const Texts rows = rows_of(table);
    return static_cast<int>(
        std::ranges::find_if(rows,
                             [&](const std::string& row) { return row.find(text) != std::string::npos; }) -
        rows.begin());
  }

  Texts selected_rows(const QString& table) const {
    Texts rows;
    for (const QModelIndex& index : the<TableView>(table).selectionModel()->selectedRows())
      rows.push_back(rows_of(table).at(static_cast<std::size_t>(index.row())));
    return rows;
  }
};

TEST_F(ViewerOfARecording, LinksSourceAndDisassembly) {
  click_frame("checksum");
  click_tab("Source");
  EXPECT_THAT(label("source heading"), HasSubstr("just after the costly instruction"));
  click_row("Disassembly", row_with("Disassembly", "↳ div"));
  EXPECT_THAT(selected_rows("Disassembly"), ElementsAre(HasSubstr("reduce (inlined)")));
  EXPECT_THAT(selected_rows("Source"), ElementsAre(HasSubstr("the call of reduce")));

  click_row("Source", row_with("Source", "for (long round"));
  EXPECT_THAT(selected_rows("Disassembly"),
              testing::AllOf(Contains(HasSubstr("|  cmp")), Not(Contains(HasSubstr("↳ div")))));
}

TEST_F(ViewerOfARecording, MarksInlinedFrames) {
  EXPECT_EQ(colour_of("idle_loop"), to_qcolor(frame_colour("idle_loop", FrameKind::user)));
  EXPECT_EQ(colour_of("spin"), to_qcolor(inlined_colour(frame_colour("spin", FrameKind::user))));
  click_tab("Functions");
  EXPECT_THAT(rows_of("Functions"), Contains(HasSubstr("|spin|inlined in division")));
}

TEST(Jumps, ThoseThatOverlapGetLanesOfTheirOwn) {
  std::vector<AnnotatedInstruction> code(8);
  for (std::size_t row = 0; row < code.size(); ++row) code[row].address = 0x100 + 2 * row;
  code[0].jump_target = 0x10e;
  code[3].jump_target = 0x102;
  code[4].jump_target = 0x999;
  code[5].jump_target = 0x10c;
  EXPECT_THAT(lay_out_jumps(code), ElementsAre(Jump{5, 6, 0}, Jump{3, 1, 0}, Jump{0, 7, 1}));
}

}  // namespace
}  // namespace flamewright::gui
