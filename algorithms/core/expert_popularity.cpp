#include "algorithms/core/expert_popularity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/base/hash.hpp"

namespace collsim {
namespace {

// A standard normal draw for each expert, by the method of Box and Muller.
std::vector<double> normal_scores(const RoutingSpec& spec) {
  std::vector<double> scores(static_cast<std::size_t>(spec.experts));
  std::uint64_t draws = 0;
  const auto uniform = [&] { return to_unit_interval(hash_mix(~spec.seed, draws++)); };
  for (double& score : scores) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    score = radius * std::cos(2 * std::numbers::pi * uniform());
  }
  return scores;
}

// Shares in proportion to exp(sigma * score). The experts that would pass 1 get 1, and the others
// divide the rest. `sorted` has the scores from the highest down.
std::vector<double> capped_shares(const std::vector<double>& scores,
                                  const std::vector<double>& sorted, double sigma, int top_k) {
  for (auto highest = sorted.begin();; ++highest) {
    const auto weight = [&](double score) {
      return std::exp(sigma * std::min(score - *highest, 0.0));
    };
    const auto rest = static_cast<double>(top_k - (highest - sorted.begin()));
    double total = 0;
    for (auto score = highest; score != sorted.end(); ++score) total += weight(*score);
    if (rest > total) continue;
    std::vector<double> shares(scores.size());
    std::ranges::transform(scores, shares.begin(), [&](double score) {
      return score > *highest ? 1 : weight(score) * rest / total;
    });
    return shares;
  }
}

}  // namespace

std::vector<double> expert_popularity(const RoutingSpec& spec) {
  const double mean = static_cast<double>(spec.top_k) / spec.experts;
  std::vector<double> shares(static_cast<std::size_t>(spec.experts), mean);
  if (spec.skew == 0) return shares;
  const std::vector<double> scores = normal_scores(spec);
  std::vector<double> sorted = scores;
  std::ranges::sort(sorted, std::greater());
  // A few draws seldom have the spread of their distribution, so sigma is found by bisection.
  double low = 1e-9;
  double high = 1e9;
  for (int step = 0; step < 32; ++step) {
    const double sigma = std::sqrt(low * high);
    shares = capped_shares(scores, sorted, sigma, spec.top_k);
    const double squares = std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
    const bool is_too_even = squares / spec.experts < mean * mean * (1 + spec.skew * spec.skew);
    (is_too_even ? low : high) = sigma;
  }
  return shares;
}

}  // namespace collsim
