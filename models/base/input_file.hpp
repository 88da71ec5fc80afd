#pragma once

#include <new>
#include <string>
#include <string_view>

#include "models/base/units.hpp"

namespace collsim {

// The bytes of a file or pipe. Throws an InputError if it cannot be read or is over `limit`.
std::string read_input_file(const std::string& path, Bytes limit);

// Readers keep a record for each line, and for each word of a line, which is many times its size.
constexpr std::size_t longest_input_line = std::size_t{16} << 20;
constexpr std::size_t max_input_lines = 5'000'000;
// The same, for a file that must keep to these limits too.
std::string read_text_file(const std::string& path, Bytes limit,
                           std::size_t max_lines = max_input_lines);

[[noreturn]] void throw_out_of_memory(std::string_view path);

// Runs `read`, for a file that may keep to every limit and yet describe more than memory holds.
template <class Read>
auto within_memory(std::string_view path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw_out_of_memory(path);
  }
}

}  // namespace collsim
