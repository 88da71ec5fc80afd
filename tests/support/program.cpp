#include "tests/support/program.hpp"

#include <sys/wait.h>

namespace collsim::test {

Outcome shell(const std::string& script) {
  TempDir dir;
  dir.write("script", script);
  const std::string command = fmt::format(
      "cd '{}' && PATH='{}':$PATH:/usr/sbin bash script >out 2>err", dir.path().string(),
      std::filesystem::path(COLLSIM_PROGRAM).parent_path().string());
  // NOLINTNEXTLINE(cert-env33-c, bugprone-command-processor): the tests' own words
  const int status = std::system(command.c_str());
  return {WEXITSTATUS(status), read_file(dir.path() / "out"), read_file(dir.path() / "err")};
}

Outcome run(const std::string& arguments, const std::string& setup) {
  return shell(setup + " && collsim " + arguments);
}

json results_of(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const json document = json::parse(outcome.out);
  EXPECT_EQ(document.at("schema"), 1);
  return document.at("results");
}

Words chosen_by(const std::string& arguments) {
  Words names;
  for (const json& row : results("sim " + arguments)) names.push_back(row.at("algorithm"));
  return names;
}

}  // namespace collsim::test
