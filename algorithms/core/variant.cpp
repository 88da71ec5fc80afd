#include "algorithms/core/variant.hpp"

#include "algorithms/core/groups.hpp"
#include "algorithms/core/operations.hpp"
#include "models/units/errors.hpp"
#include "models/units/units.hpp"

namespace collsim {
namespace {

using Values = std::vector<Settings::Value>;

Settings::Value parse_value(const Parameter& parameter, std::string_view text) {
  return reading(parameter.name, [&]() -> Settings::Value {
    if (parameter.type == Parameter::Type::choice) {
      const Names choices(parameter.values.begin(), parameter.values.end());
      const std::size_t index = parse_name(text, choices, "one of its values");
      return {parameter.name, parameter.values[index], static_cast<std::int64_t>(index)};
    }
    const std::string digits = parameter.type == Parameter::Type::size
                                   ? std::to_string(parse_size(text, BareNumber::is_bytes))
                                   : std::string(text);
    const std::int64_t value = parse_integer(digits, parameter.least, parameter.most);
    return {parameter.name, std::to_string(value), value};
  });
}

Settings::Value default_of(const Parameter& parameter) {
  if (parameter.values.empty()) throw InputError("{} has no default value.", parameter.name);
  return parse_value(parameter, parameter.values.front());
}

void assign(const Algorithm& algorithm, std::string_view assignments, Values& values) {
  if (values.empty()) throw InputError("{} takes no parameters.", algorithm.name);
  Names names;
  for (const Parameter& parameter : algorithm.parameters) names.push_back(parameter.name);
  std::vector<bool> given(names.size());
  for (const std::string_view assignment : split(assignments, ',')) {
    const Names sides = split(assignment, '=');
    if (sides.size() != 2) {
      throw InputError("{} has {}; write parameters as name=value, with commas between.",
                       algorithm.name, in_quotes(assignment));
    }
    const std::size_t index = reading(algorithm.name + ": the parameter", [&] {
      return parse_name(sides[0], names, "one that it has");
    });
    if (given[index]) throw InputError("{} has {} twice.", algorithm.name, names[index]);
    given[index] = true;
    values[index] = reading(algorithm.name + ":",
                            [&] { return parse_value(algorithm.parameters[index], sides[1]); });
  }
}

}  // namespace

std::string Variant::name() const {
  std::string text = algorithm->name;
  char separator = ':';
  for (const Parameter& parameter : algorithm->parameters) {
    const std::string& value = settings.choice(parameter.name);
    if (value == default_of(parameter).text) continue;
    text += fmt::format("{}{}={}", std::exchange(separator, ','), parameter.name, value);
  }
  return text;
}

std::string Variant::title() const {
  return fmt::format("{}/{}", name_of(algorithm->operation), name());
}

std::string Variant::refusal(const Job& job) const {
  if (algorithm->needs && !job.offloads.test(static_cast<std::size_t>(*algorithm->needs))) {
    return fmt::format("it needs {}, which only `sim` offers, on a system that has it enabled",
                       detail::name_of(*algorithm->needs));
  }
  return algorithm->refusal ? algorithm->refusal(job, settings) : std::string();
}

std::vector<Variant> variants_of(const Algorithm& algorithm) {
  std::vector<Values> combinations(1);
  for (const Parameter& parameter : algorithm.parameters) {
    default_of(parameter);
    std::vector<Values> longer;
    for (const Values& start : combinations) {
      for (const std::string& text : parameter.values) {
        longer.push_back(start);
        longer.back().push_back(parse_value(parameter, text));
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
  for (const Parameter& parameter : algorithm.parameters) values.push_back(default_of(parameter));
  if (!assignments.empty()) assign(algorithm, assignments, values);
  return {&algorithm, Settings(std::move(values))};
}

Variant Registry::find(Operation operation, std::string_view text) const {
  const std::vector<const Algorithm*> algorithms = this->algorithms(operation);
  Names names;
  for (const Algorithm* algorithm : algorithms) names.push_back(algorithm->name);
  const std::size_t colon = text.find(':');
  const Algorithm& algorithm = *algorithms.at(parse_name(
      text.substr(0, colon), names, fmt::format("an algorithm for {}", name_of(operation))));
  return Variant::of(algorithm, colon == std::string_view::npos ? "" : text.substr(colon + 1));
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
