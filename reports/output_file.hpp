#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "reports/file_kind.hpp"

namespace collsim::reports {

// A file that is replaced only once its contents are complete, or a stream such as /dev/stdout.
class OutputFile {
 public:
  // Throws an InputError, before any work is done, if the file cannot be written, is an input or
  // another output of this run, or holds something of another kind.
  OutputFile(const std::filesystem::path& path, FileKind kind);
  // A file keeps its mode, and a symbolic link to it stays a link.
  void replace_with(std::string_view contents) const;

  // True for a device, a pipe, and whatever standard output or error goes to.
  static bool is_stream(const std::filesystem::path& path);
  // True once any output file is what standard output goes to.
  static bool has_taken_standard_output();

 private:
  void write_stream(std::string_view contents) const;
  void replace_file(std::string_view contents) const;

  std::filesystem::path path_;
  std::optional<int> standard_descriptor_;
  std::filesystem::path target_;  // empty for a stream
};

inline std::optional<OutputFile> output_file_if(const std::optional<std::string>& path,
                                                FileKind kind) {
  return path ? std::optional(OutputFile(*path, kind)) : std::nullopt;
}

}  // namespace collsim::reports
