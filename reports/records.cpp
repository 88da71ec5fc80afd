#include "reports/records.hpp"

#include <nlohmann/json.hpp>

#include "sim/plan/request_text.hpp"

namespace collsim::reports {
namespace {

using Json = nlohmann::ordered_json;

// Twelve digits hold a picosecond in a second, and drop the noise of unit conversions.
std::string digits_of(double number) { return fmt::format("{:.12g}", number); }

struct ToCsv {
  std::string operator()(std::monostate /*none*/) const { return {}; }
  std::string operator()(double number) const { return digits_of(number); }
  std::string operator()(std::integral auto number) const { return fmt::format("{}", number); }
  std::string operator()(const std::string& text) const {
    // A spreadsheet would run it as a formula.
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
  }
};

struct ToJson {
  Json operator()(std::monostate /*none*/) const { return nullptr; }
  Json operator()(double number) const { return std::stod(digits_of(number)); }
  Json operator()(const auto& value) const { return value; }
};

template <class Cell>
std::string csv_line(const Record& record, const Cell& cell) {
  std::string line;
  for (const Field& field : record) line += fmt::format("{},", cell(field));
  line.back() = '\n';
  return line;
}

}  // namespace

Format parse_format(std::string_view text) {
  return plan::parse_choice<Format>("--format", text, {"table", "csv", "json"}, "a format");
}

std::string csv_header(const Record& record) {
  return csv_line(record, [](const Field& field) { return field.name; });
}
std::string csv_row(const Record& record) {
  return csv_line(record, [](const Field& field) { return std::visit(ToCsv{}, field.value); });
}

std::string to_csv(const std::vector<Record>& records) {
  std::string text = records.empty() ? "" : csv_header(records.front());
  for (const Record& record : records) text += csv_row(record);
  return text;
}

std::string to_json(const std::vector<Record>& records) {
  std::string rows;
  for (const Record& record : records) {
    Json row;
    for (const Field& field : record)
      row[std::string(field.name)] = std::visit(ToJson{}, field.value);
    rows += rows.empty() ? "\n  " : ",\n  ";
    rows += row.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return fmt::format("{{\"schema\": 1, \"results\": [{}\n]}}\n", rows);
}

}  // namespace collsim::reports
