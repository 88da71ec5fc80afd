#pragma once

#include <new>
#include <string>
#include <string_view>

#include "models/base/units.hpp"

namespace collsim {

// The bytes of a file or pipe. Throws an InputError if it cannot be read or is over `limit`.
std::string read_input_file(const std::string& path, Bytes limit);

// Readers keep a record for each line and word, which takes many times the memory of the text.
constexpr std::size_t longest_input_line = std::size_t{16} << 20;
constexpr std::size_t max_input_lines = 5'000'000;
// Reads a file within these limits too, and returns its clean_text.
std::string read_text_file(const std::string& path, Bytes limit,
                           std::size_t max_lines = max_input_lines);

// Removes UTF-8 byte-order marks, and makes every line end in LF, whether it had CRLF or CR alone.
std::string clean_text(std::string_view text);
std::string_view without_byte_order_mark(std::string_view line);
// For the formats that do not accept lines that end in CR alone.
void refuse_cr_line_ends(std::string_view text, std::string_view path);

[[noreturn]] void throw_out_of_memory(std::string_view path);

// Runs `read`, and reports running out of memory as an InputError. A file within every limit can
// still describe more than memory holds.
template <class Read>
auto within_memory(std::string_view path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw_out_of_memory(path);
  }
}

}  // namespace collsim
