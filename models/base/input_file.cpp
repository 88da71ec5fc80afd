#include "models/base/input_file.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "models/base/errors.hpp"
#include "models/base/input_hook.hpp"
#include "models/base/text.hpp"

namespace collsim {

std::string read_input_file(const std::string& path, Bytes limit) {
  announce_input(path);
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file) {
    const auto got = static_cast<std::size_t>(file.read(block.data(), block.size()).gcount());
    if (bytes.size() + got > limit)
      throw InputError("{} is larger than the limit of {}.", printable(path), format_size(limit));
    bytes.append(block.data(), got);
  }
  if (!file.eof()) {
    throw InputError("cannot read {}: {}.", printable(path),
                     std::generic_category().message(errno));
  }
  return bytes;
}

std::string read_text_file(const std::string& path, Bytes limit, std::size_t max_lines) {
  std::string text = clean_text(read_input_file(path, limit));
  for (std::size_t start = 0, line = 1; start < text.size(); ++line) {
    if (line > max_lines)
      throw InputError("{} has more than the limit of {} lines.", printable(path), max_lines);
    const std::size_t end = std::min(text.find('\n', start), text.size());
    if (end - start > longest_input_line) {
      throw InputError("{}:{}: the line is longer than the limit of {}.", printable(path), line,
                       format_size(longest_input_line));
    }
    start = end + 1;
  }
  return text;
}

std::string_view without_byte_order_mark(std::string_view line) {
  return line.substr(line.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string clean_text(std::string_view text) {
  const char line_end = contains(text, "\n") ? '\n' : '\r';
  std::string clean;
  clean.reserve(text.size());
  while (true) {
    const std::size_t end = text.find(line_end);
    // Each file of a concatenation may have its own byte-order mark.
    const std::string_view line = without_byte_order_mark(text.substr(0, end));
    if (end == std::string_view::npos) {
      clean += line;
      return clean;
    }
    clean.append(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0))) += '\n';
    text.remove_prefix(end + 1);
  }
}

void refuse_cr_line_ends(std::string_view text, std::string_view path) {
  if (contains(text, "\n") || !contains(trim(text), "\r")) return;
  throw InputError("{} ends its lines with carriage returns alone. Save it with LF or CRLF.",
                   printable(path));
}

void throw_out_of_memory(std::string_view path) {
  rlimit space{};
  const bool is_limited = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
  throw InputError("{} needs more memory than {}.", printable(path),
                   is_limited ? fmt::format("the limit of {}, which ulimit -v sets",
                                            format_roughly(space.rlim_cur))
                              : "this machine has");
}

}  // namespace collsim
