#include "algorithms/core/collective_offload.hpp"
#include "algorithms/core/operations.hpp"
#include "cli/records.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "models/fabric/params.hpp"
#include "models/system/presets.hpp"
#include "models/system/system_file.hpp"
#include "sim/plan/catalogue.hpp"

namespace collsim::cli {
namespace {

enum class Topic : std::uint8_t { algorithms, systems, parameters };

// Each entry goes out as a record or as text, whichever the format wants.
class Listing {
 public:
  explicit Listing(Format format) : format_(format), writer_(format) {}
  void say(std::string_view text) const {
    if (format_ == Format::table) emit(text);
  }
  void add(const Record& record, std::string_view text) {
    writer_.add(record);
    say(text);
  }
  void finish() const { writer_.finish(); }

 private:
  Format format_;
  RecordWriter writer_;
};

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

void list_algorithms(const Registry& registry, Listing& listing) {
  listing.say(fmt::format("{:<16}{:<23}summary\n", "operation", "algorithm"));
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
      listing.add({{"operation", operation},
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

void list_systems(Listing& listing) {
  listing.say(fmt::format("{:<16}description\n", "system"));
  for (const Preset& preset : presets()) {
    const System system = load_system(std::string(preset.name));
    listing.add({{"system", system.name}, {"description", system.description}},
                fmt::format("{:<15} {}\n", system.name, system.description));
  }
}

template <class T>
void list_parameter(const Param<T>& param, const System& system, Listing& listing) {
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
  listing.add({{"key", std::string(param.key)},
               {"value", value},
               {"source", source},
               {"help", std::string(param.help)},
               {"origin", text_or_none(origin)}},
              text + wrapped(origin));
}

void list_parameters(const ListFlags& flags, Listing& listing) {
  const System system = flags.system ? load_system(*flags.system, flags.overrides) : System();
  for (const AnyParam& param : all_params()) {
    std::visit([&](const auto* typed) { list_parameter(*typed, system, listing); }, param);
  }
}

}  // namespace

int run_list(const ListFlags& flags) {
  const Format format = parse_format(flags.format);
  const auto topic =
      plan::parse_choice<Topic>("the topic", flags.what.value_or("algorithms"),
                                {"algorithms", "systems", "parameters"}, "something to list");
  if (flags.system ? topic != Topic::parameters : !flags.overrides.empty()) {
    throw InputError(
        "--system and --set go together with `list parameters`, to show a system's values.");
  }
  Listing listing(format);
  if (topic == Topic::algorithms)
    list_algorithms(plan::Catalogue(algorithm_request(flags)).registry, listing);
  if (topic == Topic::systems) list_systems(listing);
  if (topic == Topic::parameters) list_parameters(flags, listing);
  if (!flags.what && format == Format::table) {
    listing.say("\n");
    list_systems(listing);
    listing.say("\n`collsim list parameters` shows the keys of a system.\n");
  }
  listing.finish();
  return 0;
}

}  // namespace collsim::cli
