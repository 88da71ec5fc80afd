#pragma once

#include <vector>

#include "cli/records.hpp"
#include "models/units/text.hpp"
#include "sim/simulation.hpp"

namespace collsim::cli {

const Names& timing_names();

// Prints each prediction as it comes.
class SimReport {
 public:
  SimReport(Format format, const std::vector<sim::Point>& points);
  void add(const sim::Point& point, const sim::Prediction& prediction);
  void finish() const { writer_.finish(); }

 private:
  void print_line(std::string_view size, std::string_view algorithm, std::string_view time,
                  std::string_view algbw, std::string_view busbw) const;

  Format format_;
  RecordWriter writer_;
  std::size_t algorithm_width_ = std::string_view("algorithm").size();
  const Machine* machine_ = nullptr;  // of the table being printed
};

}  // namespace collsim::cli
