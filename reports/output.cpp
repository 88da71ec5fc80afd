#include "reports/output.hpp"

namespace collsim::reports {

Output::Output(std::string command, const Diagnostics& listeners)
    : command_(std::move(command)), diagnostics_(listeners) {
  diagnostics_.on_warning = [this, listeners](const std::string& text) {
    listeners.warn(text);
    keep_warning(text);
  };
}

void Output::set_rows(const std::vector<Record>& rows) {
  for (const Record& row : rows) add_row(row);
  finish_rows();
}

}  // namespace collsim::reports
