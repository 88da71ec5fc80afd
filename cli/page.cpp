#include "cli/page.hpp"

#include <nlohmann/json.hpp>

#include "cli/terminal.hpp"

namespace collsim::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string for_shell(const std::string& word) {
  const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char each) {
    return std::isalnum(each) != 0 ||
           std::string_view("-_=+.,:/@%").find(static_cast<char>(each)) != std::string_view::npos;
  });
  if (is_plain) return word;
  std::string quoted = "'";
  for (const char each : word) quoted += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return quoted + '\'';
}

Json keys_of(const System& system) {
  Json rows = Json::array();
  for (const AnyParam& param : all_params()) {
    const System::Entry* entry = system.find(key_of(param));
    const std::string_view usual =
        std::visit([](const auto* each) { return each->default_value; }, param);
    rows.push_back({{"key", key_of(param)},
                    {"value", entry != nullptr ? entry->text : usual},
                    {"source", entry != nullptr ? entry->source : "default"}});
  }
  return rows;
}

Json parsed(const std::string& picture) { return picture.empty() ? Json() : Json::parse(picture); }

// With no "<" in it, nothing that a user has named can end the script element.
std::string for_script(const Json& data) {
  std::string text;
  for (const char each : data.dump(-1, ' ', false, Json::error_handler_t::replace))
    text += each == '<' ? std::string_view("\\u003c") : std::string_view(&each, 1);
  return text;
}

}  // namespace

Invocation& this_run() {
  static Invocation invocation;
  return invocation;
}

Page::Page(const Flag& path) {
  if (path) file_.emplace(*path, FileKind::page);
}

void Page::add_system(const System& system) { systems_.push_back(system); }

void Page::add_table(std::string title, const std::vector<Record>& records) {
  if (is_wanted()) tables_.emplace_back(std::move(title), to_json(records));
}

void Page::write(std::string_view command) const {
  if (!file_) return;
  std::string line = "collsim";
  for (const std::string& word : this_run().arguments) line += ' ' + for_shell(word);
  Json data{{"kind", command},         {"command", line},           {"version", this_run().version},
            {"tables", Json::array()}, {"closeups", Json::array()}, {"systems", Json::array()}};
  data["warnings"] = warnings_so_far();
  for (const auto& [title, records] : tables_)
    data["tables"].push_back({{"title", title}, {"rows", Json::parse(records)["results"]}});
  for (const RunDetail& each : details_) {
    data["closeups"].push_back({{"title", each.title},
                                {"summary", each.summary},
                                {"path", each.path},
                                {"findings", each.findings},
                                {"topology", parsed(each.topology)},
                                {"steps", parsed(each.steps)}});
  }
  for (const System& system : systems_)
    data["systems"].push_back({{"name", system.name}, {"keys", keys_of(system)}});
  std::string page(page_markup);
  page += R"(<script id="data" type="application/json">)" + for_script(data) + "</script>\n";
  for (const std::string_view script : {page_plotter, page_script})
    page.append("<script>\n").append(script).append("\n</script>\n");
  file_->replace_with(page);
}

}  // namespace collsim::cli
