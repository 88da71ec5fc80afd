#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "models/base/errors.hpp"

namespace collsim::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Matches text that holds all of the parts.
testing::Matcher<std::string> says(const Words& parts);

// The message of the InputError that `action` throws.
template <class Error = InputError, class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // Returns the file's path.
  std::string write(const std::string& name, const std::string& text);

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::string& path);
// A file of tests/data.
std::string fixture(const std::string& name);
std::string replaced(std::string text, const std::string& old_part, const std::string& new_part);

// Skips its tests unless COLLSIM_REFERENCE_DATA is set.
class ReferenceData : public testing::Test {
 protected:
  void SetUp() override;
  // Under the data folder.
  [[nodiscard]] std::string file(const std::string& name) const { return folder_ / name; }

 private:
  std::filesystem::path folder_;
};

}  // namespace collsim::test
