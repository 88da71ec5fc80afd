#include "sim/studies/uncertainty.hpp"

#include <cmath>
#include <set>

namespace collsim::studies {
namespace {

constexpr int nodes_of_large_job = 512;
// Fits whose predictions differ by less than this logarithm count as one.
constexpr double min_difference = 0.02;
constexpr std::size_t fewest_points = 5;

Numbers slowdowns_in(std::span<const Compared> rows, Memory memory, const plan::SizeClass& sizes) {
  Numbers slowdowns;
  for (const Compared& row : rows) {
    if (row.sample.row->job.memory == memory && sizes.holds(row.sample.row->bytes))
      slowdowns.push_back(row.slowdown());
  }
  return slowdowns;
}

// Where the logs have too few points, the base's scatter stands.
std::vector<Uncertainty::Scatter> scatters_of(std::span<const Compared> rows) {
  constexpr double least = 1.02;  // the accuracy of the shortcuts
  std::vector<Uncertainty::Scatter> scatters;
  for (const Memory memory : {Memory::host, Memory::gpu}) {
    for (const plan::SizeClass& sizes : plan::size_classes) {
      const Numbers slowdowns = slowdowns_in(rows, memory, sizes);
      if (slowdowns.size() < fewest_points) continue;
      scatters.push_back({plan::scatter_param(memory, sizes.least).key,
                          {std::min(quantile(slowdowns, 0.1), 1 / least),
                           std::max(quantile(slowdowns, 0.9), least)},
                          slowdowns.size()});
    }
  }
  return scatters;
}

// An allreduce that no log has, and how far the other fits' predictions of it are from the best
// fit's. It is made in the same way as the measurement `like`.
class Probe {
 public:
  Probe(Sample like, Bytes size, int nodes) : log_(like.log) {
    row_.job = {
        .nodes = nodes,
        .ranks_per_node = like.row->job.memory == Memory::gpu ? like.row->job.ranks_per_node : 1,
        .count = size / sizeof(float),
        .memory = like.row->job.memory};
    if (like.row->library != logs::bare_verbs) row_.library = like.row->library;
    row_.bytes = size;
  }

  [[nodiscard]] Probe on(int nodes) const { return {{log_, &row_}, row_.bytes, nodes}; }
  [[nodiscard]] int nodes() const { return row_.job.nodes; }
  [[nodiscard]] std::string in_words() const {
    return fmt::format("an allreduce of {} in {} memory on {}", format_size(row_.bytes),
                       row_.job.memory == Memory::gpu ? "GPU" : "host",
                       counted(static_cast<std::size_t>(nodes()), "node"));
  }

  // By fit, as logarithms.
  [[nodiscard]] Numbers differences(const Search& search, const std::vector<OtherFit>& fits) const {
    if (fits.empty()) return {};
    const Objective& fitted = search.objective();
    const Objective objective{fitted.base, fitted.registry, {{log_, &row_}}, fitted.workers};
    std::vector<Trial> trials(fits.size() + 1, {search.assignments_for(search.values())});
    for (std::size_t at = 0; at < fits.size(); ++at)
      std::ranges::copy(fits[at].changes, std::back_inserter(trials[at].assignments));
    const std::vector<Numbers> seconds = objective.run(trials, {});
    Numbers differences;
    for (std::size_t at = 0; at < fits.size(); ++at)
      differences.push_back(std::log(seconds[at].front() / seconds.back().front()));
    return differences;
  }

 private:
  const logs::Log* log_;
  logs::Measurement row_;
};

double width_of(Numbers differences) {
  differences.push_back(0);
  const auto [least, most] = std::ranges::minmax(differences);
  return most - least;
}

// An imported fabric has only so many nodes.
int largest_job_on(const System& system) {
  const Cluster cluster(system);
  return cluster.imported() ? std::min(cluster.default_nodes(), nodes_of_large_job)
                            : nodes_of_large_job;
}

// The largest job of each memory, as later jobs are likeliest to resemble it.
std::map<Memory, Sample> largest_jobs_in(std::span<const Compared> rows) {
  std::map<Memory, Sample> largest;
  for (const Compared& row : rows) {
    Sample& known = largest.try_emplace(row.sample.row->job.memory, row.sample).first->second;
    if (row.sample.row->job.ranks() > known.row->job.ranks()) known = row.sample;
  }
  return largest;
}

// A benchmark, and the logarithm of high / low that it would take away.
struct Advice {
  double width = 0;
  std::string text;

  void consider(double its_width, const Probe& probe, std::string_view reason) {
    if (its_width > width) *this = {its_width, fmt::format("{}, as {}", probe.in_words(), reason)};
  }
};

// The smallest job that shows half of the fits' disagreement on a large one.
Probe smallest_telling(const Probe& large, double width, const Search& search,
                       const std::vector<OtherFit>& fits) {
  for (int nodes = 2; nodes < large.nodes(); nodes *= 2) {
    if (width_of(large.on(nodes).differences(search, fits)) >= width / 2) return large.on(nodes);
  }
  return large;
}

}  // namespace

Uncertainty uncertainty_of(const Search& search, const std::vector<OtherFit>& fits) {
  constexpr std::array<Bytes, plan::size_classes.size()> probed_sizes{8, 1 << 20, 256 << 20};
  const std::vector<Compared>& rows = search.all_rows();
  const System& base = search.objective().base;
  Uncertainty result{.scatters = scatters_of(rows)};
  for (const Compared& row : rows)
    result.measured_nodes = std::max(result.measured_nodes, row.sample.row->job.nodes);
  const int large = largest_job_on(base);

  std::set<std::size_t> extremes;
  Advice advice;
  Advice on_sizes;
  for (const auto& [memory, like] : largest_jobs_in(rows)) {
    for (std::size_t at = 0; at < probed_sizes.size(); ++at) {
      const Probe probe(like, probed_sizes.at(at), large);
      const Numbers differences = probe.differences(search, fits);
      for (const auto extreme :
           {std::ranges::min_element(differences), std::ranges::max_element(differences)}) {
        if (extreme != differences.end() && std::abs(*extreme) > min_difference)
          extremes.insert(static_cast<std::size_t>(extreme - differences.begin()));
      }
      if (const double width = width_of(differences);
          width > std::max(advice.width, 5 * min_difference)) {
        advice.consider(width, smallest_telling(probe, width, search, fits),
                        fmt::format("fits that match equally well differ by {:.0f}% on {} nodes",
                                    100 * std::expm1(width), large));
      }
      if (slowdowns_in(rows, memory, plan::size_classes.at(at)).size() < fewest_points) {
        const plan::Range scatter = plan::scatter_of(base, memory, probed_sizes.at(at));
        on_sizes.consider(
            std::log(scatter.high / scatter.low), probe.on(result.measured_nodes),
            fmt::format("the logs have too few sizes {}", plan::size_classes.at(at).in_words));
      }
    }
  }
  if (advice.text.empty()) advice = on_sizes;
  // A larger job cannot be had for nothing, so it is advised only if no other gap is known, or if
  // the network has not been measured at all.
  if (advice.text.empty() || result.measured_nodes == 1) {
    advice = {};
    advice.consider(
        1,
        Probe(largest_jobs_in(rows).rbegin()->second, probed_sizes[1], 2 * result.measured_nodes),
        "the range widens beyond the largest job in the logs");
  }
  for (const std::size_t at : extremes) result.fits.push_back(fits[at]);
  result.next_benchmark = advice.text;
  return result;
}

}  // namespace collsim::studies
