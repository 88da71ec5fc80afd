#include "algorithms/core/variant.hpp"

#include <algorithm>

#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "models/base/units.hpp"

namespace collsim {
namespace {

using Values = std::vector<Settings::Value>;

// Nested parameters are parsed again at each level, so the length needs a limit.
constexpr std::size_t longest_variant = 2000;

Variant find_among(const std::deque<Algorithm>& all, Operation operation, std::string_view text) {
  if (text.size() > longest_variant)
    throw InputError("is longer than the limit of {} characters.", longest_variant);
  std::vector<const Algorithm*> algorithms;
  Names names;
  for (const Algorithm& algorithm : all) {
    if (algorithm.operation != operation) continue;
    algorithms.push_back(&algorithm);
    names.push_back(algorithm.name);
  }
  const std::size_t colon = text.find(':');
  const Algorithm& algorithm = *algorithms.at(parse_name(
      text.substr(0, colon), names, fmt::format("an algorithm for {}", name_of(operation))));
  return Variant::of(algorithm, colon == std::string_view::npos ? "" : text.substr(colon + 1));
}

std::string shortest_size(std::int64_t bytes) {
  std::string unit;
  for (const char* larger : {"K", "M", "G"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return std::to_string(bytes) + unit;
}

Settings::Value parse_value(const Algorithm& owner, const Parameter& parameter,
                            std::string_view text) {
  return reading(parameter.name, [&]() -> Settings::Value {
    switch (parameter.type) {
      case Parameter::Type::choice: {
        const Names choices(parameter.values.begin(), parameter.values.end());
        const std::size_t index = parse_name(text, choices, "one of its values");
        return {parameter.name, parameter.values[index], static_cast<std::int64_t>(index)};
      }
      case Parameter::Type::text:
        return {parameter.name, lowercase(text)};
      case Parameter::Type::algorithm: {
        const auto variant = std::make_shared<const Variant>(
            owner.siblings != nullptr ? find_among(*owner.siblings, parameter.operation, text)
                                      : builtin_algorithms().find(parameter.operation, text));
        return {parameter.name, variant->name(), 0, variant};
      }
      case Parameter::Type::size: {
        const std::int64_t bytes =
            parse_integer(std::to_string(parse_size(text, BareNumber::is_bytes)), parameter.least,
                          parameter.most);
        return {parameter.name, shortest_size(bytes), bytes};
      }
      default: {
        const std::int64_t value = parse_integer(text, parameter.least, parameter.most);
        return {parameter.name, std::to_string(value), value};
      }
    }
  });
}

const std::string& default_of(const Parameter& parameter) {
  if (parameter.values.empty()) throw InputError("{} has no default value.", parameter.name);
  return parameter.values.front();
}

// The assignments to one parameter, such as "between=knomial" and "between.radix=4".
struct Assigned {
  std::optional<std::string_view> value;
  Names inner;
};

std::vector<Assigned> sort_assignments(const Algorithm& algorithm, std::string_view assignments) {
  std::vector<Assigned> assigned(algorithm.parameters.size());
  if (assignments.empty()) return assigned;
  if (assigned.empty()) throw InputError("{} takes no parameters.", algorithm.name);
  Names names;
  for (const Parameter& parameter : algorithm.parameters) names.push_back(parameter.name);
  for (const std::string_view assignment : split(assignments, ',')) {
    const Names sides = split(assignment, '=');
    if (sides.size() != 2) {
      throw InputError(
          "{} has {}; write parameters as name=value, with commas between, and those of "
          "an inner algorithm as name.inner=value.",
          algorithm.name, in_quotes(assignment));
    }
    const std::size_t dot = sides[0].find('.');
    const std::size_t index = reading(algorithm.name + ": the parameter", [&] {
      return parse_name(sides[0].substr(0, dot), names, "one that it has");
    });
    if (dot == std::string_view::npos) {
      if (std::exchange(assigned[index].value, sides[1]))
        throw InputError("{} has {} twice.", algorithm.name, names[index]);
    } else if (algorithm.parameters[index].type == Parameter::Type::algorithm) {
      assigned[index].inner.push_back(assignment.substr(dot + 1));
    } else {
      throw InputError("{} has {}, but {} is not an algorithm.", algorithm.name,
                       in_quotes(sides[0]), names[index]);
    }
  }
  return assigned;
}

}  // namespace

std::string nested(std::string_view parameter, std::string_view variant) {
  const std::size_t colon = variant.find(':');
  std::string text = fmt::format("{}={}", parameter, variant.substr(0, colon));
  if (colon == std::string_view::npos) return text;
  for (const std::string_view assignment : split(variant.substr(colon + 1), ','))
    text += fmt::format(",{}.{}", parameter, assignment);
  return text;
}

std::string Variant::name() const {
  std::string text = algorithm->name;
  char separator = ':';
  for (const Parameter& parameter : algorithm->parameters) {
    const std::string& value = settings.choice(parameter.name);
    if (value == parse_value(*algorithm, parameter, default_of(parameter)).text) continue;
    text += std::exchange(separator, ',') + nested(parameter.name, value);
  }
  return text;
}

std::string Variant::title() const {
  return fmt::format("{}/{}", name_of(algorithm->operation), name());
}

bool Variant::involves(const std::function<bool(const Algorithm&)>& test) const {
  return test(*algorithm) ||
         std::ranges::any_of(settings.values(), [&](const Settings::Value& value) {
           return value.variant && value.variant->involves(test);
         });
}

std::string Variant::refusal(const Job& job) const {
  if (algorithm->needs && !job.offloads.test(static_cast<std::size_t>(*algorithm->needs))) {
    return fmt::format("it needs {}, which is only simulated, on a system that has it enabled",
                       detail::name_of(*algorithm->needs));
  }
  if (job.count % algorithm->granule != 0)
    return fmt::format("it takes a multiple of {} elements", algorithm->granule);
  return algorithm->refusal ? algorithm->refusal(job, settings) : std::string();
}

std::vector<Variant> variants_of(const Algorithm& algorithm) {
  constexpr std::size_t max_variants = 4096;
  std::vector<Values> combinations(1);
  for (const Parameter& parameter : algorithm.parameters) {
    default_of(parameter);
    if (combinations.size() * parameter.values.size() > max_variants)
      throw InputError("its parameters' values make more than the limit of {} combinations.",
                       max_variants);
    std::vector<Values> longer;
    for (const Values& start : combinations) {
      for (const std::string& text : parameter.values) {
        longer.push_back(start);
        longer.back().push_back(parse_value(algorithm, parameter, text));
      }
    }
    combinations = std::move(longer);
  }
  std::vector<Variant> variants;
  variants.reserve(combinations.size());
  for (Values& values : combinations) variants.push_back({&algorithm, Settings(std::move(values))});
  return variants;
}

Variant Variant::of(const Algorithm& algorithm, std::string_view assignments) {
  Values values;
  for (const auto& [value, inner] : sort_assignments(algorithm, assignments)) {
    const Parameter& parameter = algorithm.parameters[values.size()];
    std::string text(value.value_or(default_of(parameter)));
    if (!inner.empty())
      text += (text.find(':') == std::string::npos ? ':' : ',') + join(inner, ",");
    values.push_back(
        reading(algorithm.name + ":", [&] { return parse_value(algorithm, parameter, text); }));
  }
  return {&algorithm, Settings(std::move(values))};
}

Variant Registry::find(Operation operation, std::string_view text) const {
  return find_among(*algorithms_, operation, text);
}

RunError report_fault(const Variant& variant, const Job& job, const Layout& layout,
                      const std::exception& fault) {
  const std::string shape = describe(job) + (layout.cyclic ? ", cyclic placement" : "");
  const std::string_view text = fault.what();
  if (dynamic_cast<const RunError*>(&fault) == nullptr) {
    return RunError("{} throws an exception ({}):\n  {}", variant.title(), shape, text);
  }
  const std::size_t headline = std::min(text.find(":\n"), text.size());
  return RunError("{} {} ({}){}", variant.title(), text.substr(0, headline), shape,
                  text.substr(headline));
}

}  // namespace collsim
