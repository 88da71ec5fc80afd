// Values as they travel between ranks, which all run the same program.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace collsim::emu {

using Strings = std::vector<std::string>;

template <class T>
std::string to_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Packed strings may be concatenated, and then unpack as one list.
inline std::string pack(const Strings& strings) {
  std::string packed;
  for (const std::string& each : strings) packed += to_bytes(each.size()) + each;
  return packed;
}
inline Strings unpack(std::string_view packed) {
  Strings strings;
  while (!packed.empty()) {
    const auto size = from_bytes<std::size_t>(packed);
    strings.emplace_back(packed.substr(sizeof size, size));
    packed.remove_prefix(sizeof size + size);
  }
  return strings;
}

}  // namespace collsim::emu
