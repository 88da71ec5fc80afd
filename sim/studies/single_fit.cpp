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

// The curves of several fits, which are simulated together.
class Curves {
 public:
  Curves(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
         const Numbers& earlier)
      : fits_(fits), objective_(objective), loss_(loss), earlier_(earlier), curves_(fits.size()) {}

  void start_at_base() {
    for (std::size_t at = 0; at < fits_.size(); ++at)
      curves_[at].emplace(fits_[at].param->base, earlier_);
  }

  // Adds to each curve the cost that `cost_of` gives for it.
  void simulate(const auto& cost_of) {
    constexpr int digits = 4;
    std::vector<std::pair<std::size_t, double>> wanted;
    std::vector<Trial> trials;
    for (std::size_t at = 0; at < fits_.size(); ++at) {
      const SingleFit& fit = fits_[at];
      const double cost = cost_of(fit, curves_[at]);
      if (curves_[at].contains(cost)) continue;
      wanted.emplace_back(at, cost);
      trials.push_back(fit.others);
      trials.back().assignments.emplace_back(key_of(fit.param->param),
                                             fit.param->text(cost, digits));
    }
    for (std::size_t trial = 0; Numbers & predicted : objective_.run(trials, earlier_)) {
      const auto [at, cost] = wanted[trial++];
      curves_[at].emplace(cost, std::move(predicted));
    }
  }

  // Simulates the most promising cost, `rounds` times, and gives each fit the best.
  void finish(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      simulate([&](const SingleFit& fit, const Curve& curve) {
        return best_cost_on(curve, loss_, fit.param->offset());
      });
    }
    for (std::size_t at = 0; at < fits_.size(); ++at) {
      const auto best = std::ranges::min_element(
          curves_[at], {}, [&](const auto& each) { return loss_(each.second); });
      fits_[at].cost = best->first;
      fits_[at].loss = loss_(best->second);
    }
  }

 private:
  std::vector<SingleFit>& fits_;
  const Objective& objective_;
  const Loss& loss_;
  const Numbers& earlier_;
  std::vector<Curve> curves_;
};

}  // namespace

void fit_each(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
              const Numbers& earlier) {
  Curves curves(fits, objective, loss, earlier);
  curves.simulate([](const SingleFit& fit, const Curve&) { return fit.cost; });
  curves.simulate([](const SingleFit& fit, const Curve&) {
    return std::max(fit.cost, std::sqrt((fit.cost + fit.param->offset()) * fit.param->max));
  });
  // The maximum is worth a trial only if the loss has not yet begun to rise.
  curves.simulate([&](const SingleFit& fit, const Curve& curve) {
    const double farthest = curve.rbegin()->first;
    const bool may_fall = best_cost_on(curve, loss, fit.param->offset()) == farthest ||
                          curve.rbegin()->second == curve.begin()->second;
    return may_fall ? fit.param->max : farthest;
  });
  curves.finish(4);
}

void refine_each(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
                 const Numbers& at_base) {
  Curves curves(fits, objective, loss, at_base);
  curves.start_at_base();
  // Beyond the estimate, so that the best cost lies between two that have been simulated.
  curves.simulate([](const SingleFit& fit, const Curve&) {
    return std::min(fit.param->max, std::lerp(fit.param->base, fit.cost, 2));
  });
  curves.finish(2);
}

}  // namespace collsim::studies
