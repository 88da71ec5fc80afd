// Files as people save them give the result of the clean file, or a message that names the cause.
#include "tests/support/replay.hpp"

namespace collsim::test {
namespace {

class SavedFiles : public testing::Test {
 protected:
  struct Kind {
    std::string command;  // which the name follows
    std::string name;
    std::string text;
  };

  static Outcome read(const Kind& kind, const std::string& text) {
    TempDir folder;
    folder.write(kind.name, text);
    return run(kind.command + kind.name, "cd " + folder.path().string());
  }
  static std::string complaint(const Kind& kind, const std::string& text) {
    const Outcome outcome = read(kind, text);
    EXPECT_EQ(outcome.status, 2) << kind.name;
    return outcome.err;
  }

  std::string replay = "replay --format csv --system ideal ";
  Kind goal{replay, "t.goal", read_file(sample("overlap.goal"))};
  Kind trace{replay, "t.txt", read_file(sample("ring.txt"))};
  Kind hpl{replay, "HPL.dat",
           replaced(replaced(read_file(sample("HPL.dat")), "16384", "256"), "\n32 ", "\n1 ")};
  Kind workload{replay, "w.yaml", "halo:\n  grid: 2\n  cells: 16\n"};
  Kind study{"sweep --format csv ", "s.yaml", "system: ideal\noperation: bcast\nsize: 8\n"};
  Kind system{"sim bcast --size 1M --format csv --system ", "my.yaml",
              "extends: ideal\nfabric:\n  link: {bandwidth: 400Gb/s}\n"};
  Kind table{"sim allreduce --system ideal --size 8 --format csv --algorithm ", "t.table",
             "collsim selection table 1\nallreduce 2 0 ring\n"};
};

TEST_F(SavedFiles, MayComeFromWindowsAndHaveTabs) {
  for (const Kind& kind : {goal, trace, hpl, workload, study, system, table}) {
    const Outcome clean = read(kind, kind.text);
    ASSERT_EQ(clean.status, 0) << clean.err;
    std::string text = "\xEF\xBB\xBF" + replaced(kind.text, "\n", "\r\n");
    text = kind.name.ends_with(".yaml") ? replaced(text, ": ", ":\t") : replaced(text, " ", "\t");
    EXPECT_EQ(read(kind, text).out, clean.out) << kind.name;
  }
}

TEST_F(SavedFiles, NameAPastedPrompt) {
  const std::string prompt = "me@login:~$ cat the file that was wanted\n";
  for (const Kind& kind : {goal, trace, workload, study, system, table})
    EXPECT_THAT(complaint(kind, prompt + kind.text), says({kind.name, "me@login"}));
  EXPECT_THAT(complaint(hpl, prompt + hpl.text), says({"HPL.dat:6:", "Exactly four lines"}));
}

TEST_F(SavedFiles, NameWhatAWebPageLeavesInYaml) {
  for (const Kind& kind : {workload, study, system}) {
    EXPECT_THAT(complaint(kind, "```yaml\n" + kind.text + "```\n"), says({"line 1", "pasted"}));
    EXPECT_THAT(complaint(kind, kind.text + "seeds:\u00a01\nnodes: 2\n"),
                says({"Line 4", "no-break space"}));
  }
}

TEST_F(SavedFiles, NameCarriageReturnsAlone) {
  for (const Kind& kind : {goal, trace, hpl, workload, study, system, table})
    EXPECT_THAT(complaint(kind, replaced(kind.text, "\n", "\r")), says({"carriage returns"}));
}

TEST_F(SavedFiles, NameTheTitleThatATableLacks) {
  EXPECT_THAT(complaint(table, "allreduce 2 0 ring\n"),
              says({"t.table", "collsim selection table 1"}));
}

}  // namespace
}  // namespace collsim::test
