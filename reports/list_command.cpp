#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/operations.hpp"
#include "models/fabric/params.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"
#include "reports/commands.hpp"
#include "sim/plan/catalogue.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::reports {
namespace {

enum class Topic : std::uint8_t { algorithms, systems, parameters };

void add_entry(Output& output, const Record& record, std::string_view text) {
  output.add_row(record);
  output.write(text);
}

Value text_or_none(std::string_view text) {
  return text.empty() ? Value() : Value(std::string(text));
}

std::string wrapped(std::string_view text) {
  constexpr std::size_t width = 92;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end =
        text.size() <= width ? text.size() : std::min(text.rfind(' ', width), text.size());
    lines += fmt::format("    {}\n", text.substr(0, end));
    text = trim(text.substr(end));
  }
  return lines;
}

void list_algorithms(const Registry& registry, Output& output) {
  output.write(fmt::format("{:<16}{:<23}summary\n", "operation", "algorithm"));
  for (std::size_t index = 0; index < operation_names().size(); ++index) {
    const std::string operation(operation_names()[index]);
    for (const Algorithm* algorithm : registry.algorithms(static_cast<Operation>(index))) {
      const std::string_view needs = algorithm->needs ? detail::name_of(*algorithm->needs) : "";
      std::string text = fmt::format("{:<16}{:<22} {}{}{}\n", operation, algorithm->name,
                                     algorithm->summary, needs.empty() ? "" : "; needs ", needs);
      if (!algorithm->formula.empty())
        text += fmt::format("{:<18}time: {}\n", "", algorithm->formula);
      if (!algorithm->source.empty())
        text += fmt::format("{:<18}from: {}\n", "", algorithm->source);
      Names parameters;
      for (const Parameter& parameter : algorithm->parameters) {
        parameters.push_back(parameter.name);
        const std::string values =
            parameter.type == Parameter::Type::choice
                ? join({parameter.values.begin(), parameter.values.end()}, "|")
                : parameter.values.front();
        text += fmt::format("{:<18}:{}={}  {}\n", "", parameter.name, values, parameter.help);
      }
      add_entry(output,
                {{"operation", operation},
                 {"algorithm", algorithm->name},
                 {"summary", algorithm->summary},
                 {"parameters", text_or_none(join(parameters, " "))},
                 {"needs", text_or_none(needs)},
                 {"formula", text_or_none(algorithm->formula)},
                 {"source", text_or_none(algorithm->source)}},
                text);
    }
  }
}

void list_systems(Output& output) {
  output.write(fmt::format("{:<16}description\n", "system"));
  for (const Preset& preset : presets()) {
    const System system = load_system(std::string(preset.name));
    add_entry(output, {{"system", system.name}, {"description", system.description}},
              fmt::format("{:<15} {}\n", system.name, system.description));
  }
}

template <class T>
void list_parameter(const Param<T>& param, const System& system, Output& output) {
  const System::Entry* entry = system.find(param.key);
  const std::string value(entry != nullptr ? entry->text : param.default_value);
  const bool is_of_leaf =
      param.key == param::hosts_per_leaf.key || param.key == param::uplinks_per_leaf.key;
  const bool follows_radix = is_of_leaf && system.get(param::radix) != 0;
  const std::string usual = follows_radix ? "default, but fabric.radix decides" : "default";
  const std::string source = entry != nullptr ? entry->source : usual;
  std::string_view origin = entry != nullptr ? std::string_view(entry->origin) : param.origin;

  if (origin.empty() && param.origin == Param<T>{}.origin) origin = param.origin;
  std::string text =
      fmt::format("{}: {}  ({})\n{}", param.key, printable(value), source, wrapped(param.help));
  if (std::is_same_v<T, Choice>) text += wrapped(fmt::format("One of {}.", param.choices));
  add_entry(output,
            {{"key", std::string(param.key)},
             {"value", value},
             {"source", source},
             {"help", std::string(param.help)},
             {"origin", text_or_none(origin)}},
            text + wrapped(origin));
}

void list_parameters(const plan::SystemRequest& request, Output& output) {
  const System system =
      request.name.empty() ? System() : load_system(request.name, request.overrides);
  for (const AnyParam& param : all_params()) {
    std::visit([&](const auto* typed) { list_parameter(*typed, system, output); }, param);
  }
}

}  // namespace

void run_list(const ListRequest& request, Output& output) {
  const auto topic =
      plan::parse_choice<Topic>("the topic", request.topic.value_or("algorithms"),
                                {"algorithms", "systems", "parameters"}, "something to list");
  if (request.system.name.empty() ? !request.system.overrides.empty()
                                  : topic != Topic::parameters) {
    throw InputError(
        "--system and --set go together with `list parameters`, to show a system's values.");
  }
  if (topic == Topic::algorithms)
    list_algorithms(plan::Catalogue(request.algorithms).registry, output);
  if (topic == Topic::systems) list_systems(output);
  if (topic == Topic::parameters) list_parameters(request.system, output);
  output.finish_rows();
  if (!request.topic && output.wants_text()) {
    output.write("\n");
    list_systems(output);
    output.write("\n`collsim list parameters` shows the keys of a system.\n");
  }
}

}  // namespace collsim::reports
