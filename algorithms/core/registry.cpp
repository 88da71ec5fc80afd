#include "collsim/registry.hpp"

#include <algorithm>

#include "algorithms/core/operations.hpp"
#include "algorithms/core/variant.hpp"
#include "models/base/errors.hpp"

namespace collsim {
namespace {

// Names appear in flags and CSV, and are looked up in lower case.
void require_plain_name(const std::string& name) {
  if (name.empty() || name == "auto" || name == "all" ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw InputError(
        "cannot register the name {}: use lower-case letters, digits and _, and not auto or all.",
        in_quotes(name));
  }
}

}  // namespace

const Settings::Value& Settings::find(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &Value::name);
  if (found == values_.end()) {
    throw RunError("reads the parameter {}, which it does not declare", in_quotes(name));
  }
  return *found;
}

const Variant& Settings::algorithm(std::string_view name) const {
  const Value& value = find(name);
  if (!value.variant) throw RunError("takes the parameter {} for an algorithm", in_quotes(name));
  return *value.variant;
}

void Registry::add(Algorithm algorithm) {
  algorithm.siblings = algorithms_.get();
  algorithm.is_builtin = false;
  require_plain_name(algorithm.name);
  for (const Parameter& parameter : algorithm.parameters) require_plain_name(parameter.name);
  const std::string title = fmt::format("{}/{}", name_of(algorithm.operation), algorithm.name);
  if (!algorithm.run) throw InputError("cannot register {}: it has no run function.", title);
  if (algorithm.granule == 0) throw InputError("cannot register {}: its granule is 0.", title);
  for (const Algorithm* other : algorithms(algorithm.operation)) {
    if (other->name == algorithm.name)
      throw InputError("{} is already registered. Give your algorithm another name.", title);
  }
  reading(fmt::format("cannot register {}:", title), [&] { return variants_of(algorithm); });
  algorithms_->push_back(std::move(algorithm));
}

std::vector<const Algorithm*> Registry::algorithms(Operation operation) const {
  std::vector<const Algorithm*> found;
  for (const Algorithm& algorithm : *algorithms_) {
    if (algorithm.operation == operation) found.push_back(&algorithm);
  }
  return found;
}

}  // namespace collsim
