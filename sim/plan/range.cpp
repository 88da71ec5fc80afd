#include "sim/plan/range.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "models/system/range_params.hpp"

namespace collsim::plan {
namespace {

// Zero unless the text is a positive number.
double ratio_in(std::string_view text) {
  double ratio = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), ratio).ptr == text.end();
  return is_number && std::isfinite(ratio) && ratio > 0 ? ratio : 0;
}

Range scatter_in(const List& ratios, const std::string& citation) {
  const Range range =
      ratios.size() == 2 ? Range{ratio_in(ratios[0]), ratio_in(ratios[1])} : Range{};
  if (range.low == 0 || range.low > 1 || range.high < 1)
    throw InputError("{} must be two ratios on either side of 1, such as 0.9, 1.2.", citation);
  return range;
}

// Empty if the user has since set one of the fit's keys, and so settled what the fits disagree on.
std::optional<System> system_under(std::string_view fit, const System& system) {
  const System::Entry& fits = *system.find(param::other_fits.key);
  System changed = system;
  for (const std::string_view assignment : words_of(fit)) {
    const Names parts = split(assignment, '=');
    if (parts.size() != 2)
      throw InputError("{} has {}, which is not KEY=VALUE.", system.cite(param::other_fits.key),
                       in_quotes(assignment));
    const System::Entry* own = system.find(parts[0]);
    if (own != nullptr && own->layer > fits.layer) return std::nullopt;
    changed.set(parts[0], {std::string(parts[1]), fits.source, fits.layer, fits.from_preset});
  }
  return changed;
}

}  // namespace

const Param<List>& scatter_param(Memory memory, Bytes size) {
  using namespace param;
  constexpr std::array of_host{&host_small_scatter, &host_middle_scatter, &host_large_scatter};
  constexpr std::array of_gpu{&gpu_small_scatter, &gpu_middle_scatter, &gpu_large_scatter};
  const auto* size_class =
      std::ranges::find_if(size_classes, [&](const SizeClass& each) { return each.holds(size); });
  return *(memory == Memory::gpu ? of_gpu : of_host)
              .at(static_cast<std::size_t>(size_class - size_classes.begin()));
}

Range scatter_of(const System& system, Memory memory, Bytes size) {
  const Param<List>& scatter = scatter_param(memory, size);
  return scatter_in(system.get(scatter), system.cite(scatter.key));
}

// Each doubling of the job is taken to add an independent error.
double doubt_of_scale(int nodes, int measured_nodes) {
  constexpr double of_one_doubling = 0.08;
  constexpr double of_unmeasured_network = 0.3;
  if (nodes <= measured_nodes) return 0;
  const double doublings = std::log2(static_cast<double>(nodes) / measured_nodes);
  return std::hypot(of_one_doubling * std::sqrt(doublings),
                    measured_nodes == 1 ? of_unmeasured_network : 0);
}

void warn_of_unmeasured_network(const std::vector<sim::Point>& points,
                                const Diagnostics& diagnostics) {
  const auto is_unmeasured = [](const sim::Point& point) {
    return point.job.nodes > 1 && point.machine->cluster().system().get(param::measured_nodes) == 1;
  };
  if (std::ranges::any_of(points, is_unmeasured)) {
    diagnostics.warn(
        "the system was fitted on one node, so its network is still that of its base.\n"
        "  The range holds only if your network is of that kind. Measure two or more nodes.");
  }
}

Ranges::Ranges(const std::vector<sim::Point>& points, int workers) {
  if (points.empty()) return;
  const System& system = points.front().machine->cluster().system();
  for (const sim::Point& point : points) {
    doubts_.push_back({scatter_of(system, point.job.memory, point.job.bytes()),
                       doubt_of_scale(point.job.nodes, system.get(param::measured_nodes))});
  }
  for (const std::string& fit : system.get(param::other_fits)) {
    if (const std::optional<System> changed = system_under(fit, system))
      add_fit(*changed, points, workers);
  }
}

void Ranges::add_fit(const System& fit, std::vector<sim::Point> points, int workers) {
  const Cluster cluster(fit);
  std::map<const Machine*, Machine> machines;
  for (sim::Point& point : points)
    point.machine =
        &machines.try_emplace(point.machine, cluster, point.machine->shape()).first->second;
  sim::predict(points, workers, [&](std::size_t index, const sim::Prediction& prediction) {
    doubts_[index].by_other_fits.push_back(prediction.seconds);
  });
}

// The three doubts are independent, so their logarithms add in quadrature.
Range Ranges::around(std::size_t point, double seconds) const {
  if (seconds == 0) return {};
  const Doubts& doubts = doubts_.at(point);
  double below = 0;
  double above = 0;
  for (const double other : doubts.by_other_fits) {
    below = std::max(below, std::log(seconds / other));
    above = std::max(above, std::log(other / seconds));
  }
  // The truth may be the farthest fit itself, which is known no better than this.
  constexpr double margin = 1.1;
  return {
      seconds / std::exp(std::hypot(std::log(doubts.scatter.low), margin * below, doubts.of_scale)),
      seconds *
          std::exp(std::hypot(std::log(doubts.scatter.high), margin * above, doubts.of_scale))};
}

}  // namespace collsim::plan
