// The range around a prediction within which four of five real runs should fall.
#pragma once

#include <array>

#include "models/base/diagnostics.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::plan {

struct Range {
  double low = 0;
  double high = 0;
};

// The sizes for which errors are summarised separately, as different costs dominate them.
struct SizeClass {
  std::string_view name;
  std::string_view in_words;
  Bytes least;
  Bytes most;

  [[nodiscard]] bool holds(Bytes size) const { return least <= size && size <= most; }
};
constexpr auto size_classes = std::to_array<SizeClass>(
    {{"small (to 64 KiB)", "up to 64 KiB", 0, 64 << 10},
     {"middle", "between 64 KiB and 64 MiB", (64 << 10) + 1, (64 << 20) - 1},
     {"large (from 64 MiB)", "from 64 MiB up", 64 << 20, largest_size}});

const Param<List>& scatter_param(Memory memory, Bytes size);
// The 10th and 90th percentiles of measured / predicted. Throws an InputError if the key is bad.
Range scatter_of(const System& system, Memory memory, Bytes size);
// The doubt that a job's size adds to the scatter, as the logarithm of a ratio.
double doubt_of_scale(int nodes, int measured_nodes);

class Ranges {
 public:
  // Simulates the points, which share one system, under each of that system's other fits.
  Ranges(const std::vector<sim::Point>& points, int workers);

  [[nodiscard]] Range around(std::size_t point, double seconds) const;

 private:
  void add_fit(const System& fit, std::vector<sim::Point> points, int workers);

  struct Doubts {
    Range scatter;
    double of_scale = 0;
    std::vector<double> by_other_fits{};  // seconds
  };
  std::vector<Doubts> doubts_;  // by point
};

void warn_of_unmeasured_network(const std::vector<sim::Point>& points,
                                const Diagnostics& diagnostics);

}  // namespace collsim::plan
