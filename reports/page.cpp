#include "reports/page.hpp"

#include <nlohmann/json.hpp>

namespace collsim::reports {
namespace {

using Json = nlohmann::ordered_json;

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

std::string page_of(const Json& data) {
  std::string page(page_markup);
  page += R"(<script id="data" type="application/json">)" + for_script(data) + "</script>\n";
  for (const std::string_view script : {page_plotter, page_script})
    page.append("<script>\n").append(script).append("\n</script>\n");
  return page;
}

}  // namespace

std::string plots_page(std::string_view command, const std::string& rows) {
  return page_of({{"kind", command}, {"plots", Json::parse(rows)}});
}

Page::Page(const OptionalPath& path) : file_(output_file_if(path, FileKind::page)) {}

void Page::add_system(const System& system) { systems_.push_back(system); }

void Page::add_table(std::string title, const std::vector<Record>& records) {
  if (is_wanted()) tables_.emplace_back(std::move(title), to_json(records));
}

void Page::write(std::string_view command, const Output& output) const {
  if (!file_) return;
  Json data{{"kind", command},         {"command", output.command()}, {"version", COLLSIM_VERSION},
            {"tables", Json::array()}, {"closeups", Json::array()},   {"systems", Json::array()}};
  data["summary"] = summary_;
  data["warnings"] = output.warnings();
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
  file_->replace_with(page_of(data));
}

}  // namespace collsim::reports
