#pragma once

#include <span>

#include "cli/terminal.hpp"
#include "reports/output.hpp"

namespace collsim::cli {

// Keeps the program's arguments, which a page repeats.
void set_command_line(std::span<char*> arguments);

// Prints a command's text as it comes, its rows as CSV as they come, or its rows as JSON at their
// end. Without a format it prints no results.
class Printer : public reports::Output {
 public:
  explicit Printer(std::optional<reports::Format> format,
                   const Diagnostics& listeners = terminal());

  [[nodiscard]] bool wants_text() const override { return format_ == reports::Format::table; }
  void write(std::string_view text) override;
  void add_row(const reports::Record& row) override;
  void finish_rows() override;
  void report_fault(const std::string& text) override { log("error", text); }

 private:
  std::optional<reports::Format> format_;
};

}  // namespace collsim::cli
