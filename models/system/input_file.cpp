#include "models/system/input_file.hpp"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "models/units/errors.hpp"
#include "models/units/text.hpp"

namespace collsim {

std::string read_input_file(const std::string& path, Bytes limit) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file && bytes.size() <= limit) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (bytes.size() > limit) {
    throw InputError("{} is larger than the limit of {}.", printable(path), format_size(limit));
  }
  if (!file.eof()) {
    throw InputError("cannot read {}: {}.", printable(path),
                     std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace collsim
