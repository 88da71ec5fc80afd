#include "cli/printer.hpp"

#include <algorithm>

namespace collsim::cli {
namespace {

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

std::string& command_line() {
  static std::string line = "collsim";
  return line;
}

}  // namespace

void set_command_line(std::span<char*> arguments) {
  for (const char* word : arguments) command_line() += ' ' + for_shell(word);
}

Printer::Printer(std::optional<reports::Format> format, const Diagnostics& listeners)
    : Output(command_line(), listeners), format_(format) {}

void Printer::write(std::string_view text) {
  if (wants_text()) emit(text);
}

void Printer::add_row(const reports::Record& row) {
  if (format_ == reports::Format::csv)
    emit((rows().empty() ? reports::csv_header(row) : "") + reports::csv_row(row));
  Output::add_row(row);
}

void Printer::finish_rows() {
  if (format_ == reports::Format::json) emit(reports::to_json(rows()));
}

}  // namespace collsim::cli
