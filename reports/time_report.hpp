#pragma once

#include <optional>

#include "algorithms/core/operations.hpp"
#include "reports/output.hpp"
#include "reports/shares.hpp"

namespace collsim::reports {

// The rows of `sim` and `emu`, each printed as it comes, or once its rivals have.
class TimeReport {
 public:
  struct Row {
    Variant variant;
    Job job;
    std::string place;   // such as "dgx-h100"
    std::string detail;  // for the heading
    double seconds = 0;
    std::optional<std::uint64_t> messages;
    std::optional<std::uint64_t> payload_bytes;
    Record more_fields;
    std::vector<std::pair<std::string_view, std::string>> more_columns{};
    OverlapTimes overlap{};
    Record last_fields{};
    std::string adapters{};  // a line of the heading
    bool is_wrong = false;
    std::optional<std::int64_t> place_among_rivals{};  // from 1; equal times share one
  };
  struct Style {
    Timing timing;
    std::string_view kind;  // "Predicted" or "Median"
    std::string_view library;
    Overlap overlap;
  };

  TimeReport(const Style& style, Output& output) : style_(style), output_(output) {}
  // Call it for every row before the first is added.
  void make_room_for(const Variant& variant) {
    algorithm_width_ = std::max(algorithm_width_, variant.name().size());
  }
  // With `rivals`, this row and the next make so many, which are printed fastest first.
  void add(Row row, std::size_t rivals);
  void finish();

 private:
  [[nodiscard]] std::string heading(const Row& row) const;
  void print(const Row& row);
  void write(const Row& row);

  Style style_;
  Output& output_;
  std::vector<Row> held_;
  std::size_t rivals_ = 0;
  std::size_t algorithm_width_ = std::string_view("algorithm").size();
  std::string heading_;  // of the table being printed
};

}  // namespace collsim::reports
