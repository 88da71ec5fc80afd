#pragma once

#include <fmt/core.h>

#include "tests/support/program.hpp"

namespace collsim::test {

// For programs that would listen on every interface, and for networks of several hosts.
class Isolated : public testing::Test {
 public:
  // Runs the script in a network that has only loopback.
  static Outcome isolated(const std::string& script) {
    return shell(fmt::format("unshare -rnm bash <<'END'\nip link set lo up\n{}\nEND", script));
  }

 protected:
  void SetUp() override {
    if (shell("unshare -rnm true").status != 0) GTEST_SKIP() << "namespaces are not allowed here";
  }
};

}  // namespace collsim::test
