// Small inputs that a parser must refuse, given to the fuzzer's own targets.
#include "tests/fuzz/targets.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

class Findings : public testing::Test {
 protected:
  std::string refuse(std::string_view target, std::string_view bytes) {
    return refusal([&] { fuzz::target_named(target)({bytes, folder.path()}); });
  }

  TempDir folder;
};

TEST_F(Findings, ACableWithNothingAtOneEnd) {
  EXPECT_THAT(refuse("graph", "hosts: [a, b]\nswitches: [s]\ncables:\n  - [[], s]\n"),
              says({"fabric.yaml:4:", "names nothing"}));
}

TEST_F(Findings, AnHwlocCodeThatMeansNothing) {
  const auto refuse_object = [&](const std::string& attributes) {
    return refuse("hwloc", "<topology version=\"2.0\">\n<object " + attributes + "/>\n</topology>");
  };
  EXPECT_THAT(refuse_object(R"(type="Bridge" bridge_type="2-1")"),
              says({":2:", "bridge_type is \"2-1\""}));
  EXPECT_THAT(refuse_object(R"(type="OSDev" osdev_type="12")"),
              says({":2:", "osdev_type is \"12\""}));
}

TEST_F(Findings, ATraceThatSkipsARank) {
  EXPECT_THAT(refuse("simgrid_trace", "0 init\n0 finalize\n2 init\n2 finalize\n"),
              says({"trace.txt", "rank 1 has no line"}));
}

TEST_F(Findings, AListThatNamesAFileTwice) {
  folder.write("a.txt", "0 init\n");
  EXPECT_THAT(refuse("simgrid_trace", "a.txt\na.txt\n"),
              says({"trace.txt:2:", "\"a.txt\" already"}));
}

TEST_F(Findings, ARequestThatIsWaitedForTwice) {
  for (const std::string first : {"wait", "wait 0 1 3", "waitall"}) {
    EXPECT_THAT(
        refuse("simgrid_trace", "0 isend 1 3 8\n0 " + first + "\n0 wait 0 1 3\n1 recv 0 3 8\n"),
        says({"trace.txt:3:", "no such isend"}));
  }
}

}  // namespace
}  // namespace collsim::test
