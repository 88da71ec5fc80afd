#pragma once

#include <filesystem>
#include <string_view>

namespace collsim::cli {

// A file that is replaced only once its contents are complete.
class OutputFile {
 public:
  // Throws an InputError if it could not be written, so that no work is wasted.
  explicit OutputFile(const std::filesystem::path& path);
  // So that no OutputFile takes its place.
  static void protect(const std::filesystem::path& input);
  void replace_with(std::string_view contents) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace collsim::cli
