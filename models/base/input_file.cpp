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
  std::string text = read_input_file(path, limit);
  const auto refuse_lines = [&] {
    throw InputError("{} has more than the limit of {} lines.", printable(path), max_lines);
  };
  // Some readers take carriage returns alone as the ends of lines.
  if (std::cmp_greater(std::ranges::count(text, '\r'), max_lines)) refuse_lines();
  for (std::size_t start = 0, line = 1; start < text.size(); ++line) {
    if (line > max_lines) refuse_lines();
    const std::size_t end = std::min(text.find('\n', start), text.size());
    if (end - start > longest_input_line) {
      throw InputError("{}:{}: the line is longer than the limit of {}.", printable(path), line,
                       format_size(longest_input_line));
    }
    start = end + 1;
  }
  return text;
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
