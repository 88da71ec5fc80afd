#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace collsim::replay {

// A file or pipe, gzipped or not, read piece by piece. Each piece lasts until the next call.
class Source {
 public:
  static constexpr std::size_t longest_piece = longest_input_line;

  explicit Source(std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  // Fewer bytes only at the end.
  std::string_view peek(std::size_t bytes);
  void skip(std::size_t bytes) { begin_ += bytes; }

  // Without its end, and the first without a byte-order mark.
  std::optional<std::string_view> next_line();
  [[nodiscard]] std::uint32_t line() const { return line_; }
  // Puts the file and that line in front.
  [[nodiscard]] InputError blame(const InputError& error) const;

 private:
  void require_modest_inflation() const;

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_;
  std::size_t begin_ = 0;
  bool is_exhausted_ = false;
  bool ended_in_line_ = false;
  std::uint32_t line_ = 0;
};

}  // namespace collsim::replay
