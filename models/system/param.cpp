#include "models/system/param.hpp"

#include <algorithm>
#include <iterator>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/compute_params.hpp"
#include "models/machine/disturbance_params.hpp"
#include "models/machine/library_params.hpp"
#include "models/machine/offload_params.hpp"
#include "models/machine/params.hpp"
#include "models/node/params.hpp"
#include "models/system/range_params.hpp"

namespace collsim {

const std::vector<AnyParam>& all_params() {
  static const std::vector<AnyParam> params = [] {
    std::vector<AnyParam> all{&param::nodes};
    const auto append = [&](const auto&... lists) {
      (std::ranges::copy(lists, std::back_inserter(all)), ...);
    };
    append(param::of_shape, param::of_fabric, param::of_node, param::of_adapters,
           param::of_processors, param::of_computation, param::of_offloads, param::of_disturbances,
           param::of_libraries, param::of_ranges);
    return all;
  }();
  return params;
}

int parse(const Param<int>& param, std::string_view text) {
  if (param.may_be_unlimited && is_unlimited(text)) return no_limit;
  return static_cast<int>(parse_integer(text, param.least, param.most));
}

bool parse(const Param<bool>& /*param*/, std::string_view text) {
  const std::string word = lowercase(trim(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  throw InputError("is {}, which is neither true nor false.", in_quotes(text));
}

Bytes parse(const Param<Bytes>& param, std::string_view text) {
  if (param.may_be_unlimited && is_unlimited(text)) return largest_size;
  const Bytes size = parse_size(text, BareNumber::is_refused);
  const auto least = static_cast<Bytes>(param.least);
  const auto most = static_cast<Bytes>(param.most);
  if (size < least || size > most) {
    throw InputError("is {}, which is outside the limits of {} and {}.", in_quotes(text),
                     format_size(least), format_size(most));
  }
  return size;
}

Time parse(const Param<Time>& /*param*/, std::string_view text) { return parse_time(text); }

Bandwidth parse(const Param<Bandwidth>& /*param*/, std::string_view text) {
  return parse_bandwidth(text);
}

Frequency parse(const Param<Frequency>& /*param*/, std::string_view text) {
  return parse_frequency(text);
}

FlopRate parse(const Param<FlopRate>& param, std::string_view text) {
  if (param.may_be_zero && lowercase(text) == "none") return {0};
  return parse_flop_rate(text);
}

Fraction parse(const Param<Fraction>& param, std::string_view text) {
  return parse_fraction(text, param.may_be_zero ? 0 : 1);
}

Ratio parse(const Param<Ratio>& /*param*/, std::string_view text) { return parse_ratio(text); }

Choice parse(const Param<Choice>& param, std::string_view text) {
  const Names choices = split(param.choices, ',');
  return choices[parse_name(text, choices, "one of its values")];
}

FileName parse(const Param<FileName>& /*param*/, std::string_view text) {
  return text == "none" ? FileName() : FileName(text);
}

List parse(const Param<List>& /*param*/, std::string_view text) {
  if (text == "none") return {};
  const Names items = split_list(text);
  return {items.begin(), items.end()};
}

}  // namespace collsim
