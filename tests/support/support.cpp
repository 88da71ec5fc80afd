#include "tests/support/support.hpp"

#include <cstdlib>
#include <fstream>

#include "models/base/input_file.hpp"

namespace collsim::test {

testing::Matcher<std::string> says(const Words& parts) {
  std::vector<testing::Matcher<std::string>> each;
  for (const std::string& part : parts) each.push_back(testing::HasSubstr(part));
  return testing::AllOfArray(each);
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "collsim-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, const std::string& text) {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
  return file;
}

std::string read_file(const std::string& path) { return read_input_file(path, largest_size); }

std::string fixture(const std::string& name) { return COLLSIM_SOURCE_DIR "/tests/data/" + name; }

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  std::size_t at = text.find(old_part);
  EXPECT_NE(at, std::string::npos) << old_part;
  for (; at != std::string::npos; at = text.find(old_part, at + new_part.size())) {
    text.replace(at, old_part.size(), new_part);
  }
  return text;
}

void ReferenceData::SetUp() {
  const char* folder = std::getenv("COLLSIM_REFERENCE_DATA");
  if (folder == nullptr || *folder == '\0') GTEST_SKIP() << "COLLSIM_REFERENCE_DATA is not set";
  // Either the data folder or the one that holds it.
  folder_ = std::filesystem::absolute(folder);
  if (std::filesystem::exists(folder_ / "data")) folder_ /= "data";
}

}  // namespace collsim::test
