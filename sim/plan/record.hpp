#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace collsim::plan {

// monostate where a field does not apply.
using Value = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string>;

inline Value unless_empty(const std::string& text) { return text.empty() ? Value() : Value(text); }

struct Field {
  std::string_view name;
  Value value;
};

// One row of a table of results.
using Record = std::vector<Field>;

}  // namespace collsim::plan
