#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace collsim::replay {

// Streams a file or pipe, gzipped or not. A returned view is valid until the next call.
class Source {
 public:
  static constexpr std::size_t longest_piece = longest_input_line;

  explicit Source(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Returns fewer bytes only at the end of the file.
  std::string_view peek(std::size_t bytes);
  void skip(std::size_t bytes) { begin_ += bytes; }

  // The next line, without its newline or a byte-order mark.
  std::optional<std::string_view> next_line();
  [[nodiscard]] std::uint32_t line() const { return line_; }
  // Prefixes the error with the file and the current line.
  [[nodiscard]] InputError blame(const InputError& error) const;

 private:
  void require_inflation_limit() const;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t begin_ = 0;
  bool is_exhausted_ = false;
  bool ended_in_line_ = false;
  std::uint32_t line_ = 0;
};

}  // namespace collsim::replay
