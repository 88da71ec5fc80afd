#pragma once

#include <optional>

#include "algorithms/core/operations.hpp"
#include "cli/records.hpp"

namespace collsim::cli {

// The rows of `sim` and `emu`, each printed as it comes.
class TimeReport {
 public:
  struct Row {
    const Variant& variant;
    const Job& job;
    int nodes = 1;
    std::string place;   // such as "dgx-h100"
    std::string detail;  // for the heading
    double seconds = 0;
    std::optional<std::uint64_t> messages;
    std::optional<std::uint64_t> payload_bytes;
    Record more_fields;
    std::vector<std::pair<std::string_view, std::string>> more_columns{};
  };

  // `kind` is "Predicted" or "Median".
  TimeReport(Format format, Timing timing, std::string_view kind)
      : format_(format), timing_(timing), kind_(kind), writer_(format) {}
  // Call it for every row before the first is added.
  void make_room_for(const Variant& variant) {
    algorithm_width_ = std::max(algorithm_width_, variant.name().size());
  }
  void add(const Row& row);
  void finish() const { writer_.finish(); }

 private:
  [[nodiscard]] std::string heading(const Row& row) const;
  void print(const Row& row);

  Format format_;
  Timing timing_;
  std::string_view kind_;
  RecordWriter writer_;
  std::size_t algorithm_width_ = std::string_view("algorithm").size();
  std::string heading_;  // of the table being printed
};

std::string format_microseconds(double seconds);

}  // namespace collsim::cli
