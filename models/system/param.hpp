// How a model declares what it reads from a system file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/base/units.hpp"

namespace collsim {

// One of a parameter's `choices`.
using Choice = std::string_view;
// Empty for "none".
using FileName = std::string;
// Written with commas, or as a YAML list. Empty for "none".
using List = std::vector<std::string>;

// The value of an int parameter that is set to "unlimited".
constexpr int no_limit = std::numeric_limits<int>::max();

template <class T>
struct Param {
  std::string_view key;
  std::string_view default_value;  // as a user would write it
  std::string_view help;
  // Where the default comes from. For a physical value, it starts with Measured, Datasheet or
  // Estimate.
  std::string_view origin = "A choice, not a figure.";
  std::string_view choices{};  // for a file name, a special word that is no path
  std::int64_t least = 0;      // of an int or a size
  std::int64_t most = static_cast<std::int64_t>(largest_size);
  bool may_be_unlimited = false;  // of an int or a size
  bool may_be_zero = false;       // of a fraction; or of a flop rate, written "none"
};

using AnyParam = std::variant<const Param<int>*, const Param<bool>*, const Param<Bytes>*,
                              const Param<Time>*, const Param<Bandwidth>*, const Param<Frequency>*,
                              const Param<FlopRate>*, const Param<Fraction>*, const Param<Ratio>*,
                              const Param<Choice>*, const Param<FileName>*, const Param<List>*>;

// The parameters of all models, in listing order.
const std::vector<AnyParam>& all_params();

inline std::string_view key_of(const AnyParam& param) {
  return std::visit([](const auto* each) { return each->key; }, param);
}

// Each throws an InputError whose message follows the key's name.
int parse(const Param<int>& param, std::string_view text);
bool parse(const Param<bool>& param, std::string_view text);
Bytes parse(const Param<Bytes>& param, std::string_view text);
Time parse(const Param<Time>& param, std::string_view text);
Bandwidth parse(const Param<Bandwidth>& param, std::string_view text);
Frequency parse(const Param<Frequency>& param, std::string_view text);
FlopRate parse(const Param<FlopRate>& param, std::string_view text);
Fraction parse(const Param<Fraction>& param, std::string_view text);
Ratio parse(const Param<Ratio>& param, std::string_view text);
Choice parse(const Param<Choice>& param, std::string_view text);
FileName parse(const Param<FileName>& param, std::string_view text);
List parse(const Param<List>& param, std::string_view text);

}  // namespace collsim
