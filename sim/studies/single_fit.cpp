#include "sim/studies/single_fit.hpp"

#include <cmath>

namespace collsim::studies {
namespace {

using Curve = std::map<double, Numbers>;  // the predictions at each cost that has been simulated

// The cost of least loss, if predictions are linear between the costs that have been simulated.
double best_cost_on(const Curve& curve, const Loss& loss, double offset) {
  constexpr int steps = 64;
  std::pair best{loss(curve.begin()->second), curve.begin()->first};
  for (auto from = curve.begin(), to = std::next(from); to != curve.end(); from = to++) {
    const double growth = (to->first + offset) / (from->first + offset);
    Numbers predicted(from->second.size());
    for (int step = 1; step <= steps; ++step) {
      const double cost = (from->first + offset) * std::pow(growth, 1.0 * step / steps) - offset;
      const double part = (cost - from->first) / (to->first - from->first);
      for (std::size_t row = 0; row < predicted.size(); ++row)
        predicted[row] = std::lerp(from->second[row], to->second[row], part);
      best = std::min(best, {loss(predicted), step == steps ? to->first : cost});
    }
  }
  return best.second;
}

}  // namespace

void fit_each(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
              const Numbers& earlier) {
  constexpr int refinements = 4;
  constexpr int digits = 4;
  std::vector<Curve> curves(fits.size());
  const auto simulate = [&](const auto& cost_of) {
    std::vector<std::pair<std::size_t, double>> wanted;
    std::vector<Trial> trials;
    for (std::size_t at = 0; at < fits.size(); ++at) {
      const double cost = cost_of(fits[at], curves[at]);
      if (curves[at].contains(cost)) continue;
      wanted.emplace_back(at, cost);
      trials.push_back(fits[at].others);
      trials.back().assignments.emplace_back(key_of(fits[at].param->param),
                                             fits[at].param->text(cost, digits));
    }
    for (std::size_t trial = 0; Numbers & predicted : objective.run(trials, earlier)) {
      const auto [at, cost] = wanted[trial++];
      curves[at].emplace(cost, std::move(predicted));
    }
  };
  simulate([](const SingleFit& fit, const Curve&) { return fit.cost; });
  simulate([](const SingleFit& fit, const Curve&) {
    return std::max(fit.cost, std::sqrt((fit.cost + fit.param->offset()) * fit.param->max));
  });
  // The maximum is worth a trial only if the loss has not yet begun to rise.
  simulate([&](const SingleFit& fit, const Curve& curve) {
    const double farthest = curve.rbegin()->first;
    const bool may_fall = best_cost_on(curve, loss, fit.param->offset()) == farthest ||
                          curve.rbegin()->second == curve.begin()->second;
    return may_fall ? fit.param->max : farthest;
  });
  for (int round = 0; round < refinements; ++round) {
    simulate([&](const SingleFit& fit, const Curve& curve) {
      return best_cost_on(curve, loss, fit.param->offset());
    });
  }
  for (std::size_t at = 0; at < fits.size(); ++at) {
    const auto best = std::ranges::min_element(curves[at], {},
                                               [&](const auto& each) { return loss(each.second); });
    fits[at].cost = best->first;
    fits[at].loss = loss(best->second);
  }
}

}  // namespace collsim::studies
