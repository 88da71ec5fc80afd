#pragma once

#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {

// On `ideal`, a message takes 2 us, and one more for each 12,500 bytes; a rank does 1000 operations
// in a microsecond.
class Replay : public testing::Test {
 protected:
  std::string command(const std::string& name, const std::string& text, const std::string& flags) {
    return fmt::format("replay {} {}", folder.write(name, text), flags);
  }
  json play(const std::string& name, const std::string& text,
            const std::string& flags = "--system ideal") {
    return results(command(name, text, flags));
  }
  double time_of(const std::string& name, const std::string& text,
                 const std::string& flags = "--system ideal") {
    return play(name, text, flags).at(0).at("time_us");
  }
  // The status, and then the message, of a replay that must print no result.
  static std::string failure(const std::string& arguments) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.out, "");
    return fmt::format("status {}, {}", outcome.status, outcome.err);
  }
  std::string failure(const std::string& name, const std::string& text,
                      const std::string& flags = "--system ideal") {
    return failure(command(name, text, flags));
  }

  TempDir folder;
};

inline std::string sample(const std::string& name) {
  return fixture("../../traces/samples/" + name);
}

}  // namespace collsim::test
