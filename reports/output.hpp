#pragma once

#include <optional>

#include "models/base/diagnostics.hpp"
#include "reports/records.hpp"

namespace collsim::reports {

using OptionalPath = std::optional<std::string>;

// Where a command's results go, as they come: a terminal, or a Python object.
class Output {
 public:
  // `command` is what the user typed, which a page repeats.
  Output(std::string command, const Diagnostics& listeners);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  // Text for people. A command need not work out what only the text shows, unless it is wanted.
  [[nodiscard]] virtual bool wants_text() const = 0;
  virtual void write(std::string_view text) = 0;

  // Rows for programs. Their field names may not outlast `finish_rows`.
  virtual void add_row(const Record& row) { rows_.push_back(row); }
  virtual void finish_rows() = 0;
  void set_rows(const std::vector<Record>& rows);
  [[nodiscard]] const std::vector<Record>& rows() const { return rows_; }

  // A fault that the command goes on after, but fails for.
  virtual void report_fault(const std::string& text) = 0;

  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  // For a page, which shows those of `diagnostics` and any that are kept besides.
  void keep_warning(const std::string& text) { warnings_.push_back(text); }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::string& command() const { return command_; }

 private:
  std::string command_;
  Diagnostics diagnostics_;
  std::vector<Record> rows_;
  std::vector<std::string> warnings_;
};

}  // namespace collsim::reports
