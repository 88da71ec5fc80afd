#include "sim/studies/other_fits.hpp"

#include <cmath>

#include "sim/studies/parts.hpp"
#include "sim/studies/single_fit.hpp"

namespace collsim::studies {
namespace {

// The relative change of each prediction under each trial, scaled to a vector of length 1. Large
// changes are simulated, as the slopes of a small cost are mostly the solver's noise.
std::vector<Numbers> directions_of(const std::vector<Trial>& trials, const Search& search) {
  std::vector<Numbers> directions = search.objective().run(trials, search.predicted());
  for (Numbers& direction : directions) {
    for (std::size_t row = 0; row < direction.size(); ++row)
      direction[row] = std::log(direction[row] / search.predicted()[row]);
    normalise(direction);
  }
  return directions;
}

}  // namespace

// Each parameter in turn takes the blame from the fitted ones whose effect resembles its own.
std::vector<OtherFit> other_fits_of(const Search& search) {
  constexpr double min_cosine = 0.8;
  constexpr double large_factor = 4;
  const std::vector<ContinuousParam>& params = search.continuous_params();
  const Surrogate surrogate = search.surrogate();
  std::vector<std::size_t> raised;
  std::vector<Trial> lowering_trials;
  std::vector<std::size_t> rivals;
  std::vector<Trial> raising_trials;
  for (std::size_t index = 0; index < params.size(); ++index) {
    const ContinuousParam& param = params[index];
    const double cost = search.values()[index];
    if (cost > param.base) {
      raised.push_back(index);
      lowering_trials.push_back(search.trial_with(index, param.base));
    }
    // A limit that the fit does not reach has no slopes.
    const bool has_slopes = !surrogate.variables[index].slopes.empty();
    if (!has_slopes && part_with(key_of(param.param)) == nullptr) continue;
    rivals.push_back(index);
    raising_trials.push_back(search.trial_with(
        index,
        has_slopes ? std::min(param.max, large_factor * (cost + param.offset())) : param.max));
  }
  if (raised.empty()) return {};
  const std::vector<Numbers> effects_of_lowering = directions_of(lowering_trials, search);
  const std::vector<Numbers> effects_of_raising = directions_of(raising_trials, search);

  std::vector<SingleFit> fits;
  std::vector<OtherFit> resets;
  for (std::size_t rival = 0; rival < rivals.size(); ++rival) {
    const std::size_t index = rivals[rival];
    Numbers costs = search.values();
    Scope scope = params[index].scope;
    OtherFit reset;
    for (std::size_t at = 0; at < raised.size(); ++at) {
      const ContinuousParam& fitted = params[raised[at]];
      if (raised[at] == index ||
          -dot(effects_of_raising[rival], effects_of_lowering[at]) < min_cosine)
        continue;
      costs[raised[at]] = fitted.base;
      scope = scope.joined_with(fitted.scope);
      reset.changes.emplace_back(key_of(fitted.param),
                                 fitted.text(fitted.base, Search::final_digits));
    }
    if (reset.changes.empty()) continue;
    fits.push_back({&params[index], {search.assignments_for(costs), scope}, costs[index]});
    resets.push_back(std::move(reset));
  }
  fit_each(fits, search.objective(), search.loss(), search.predicted());

  // The constant allows an error of about 1% in logs that have no scatter.
  const double allowed_loss = 1.05 * search.loss()(search.predicted()) + 0.004;
  std::vector<OtherFit> allowed;
  for (std::size_t at = 0; at < fits.size(); ++at) {
    if (fits[at].loss > allowed_loss) continue;
    resets[at].changes.emplace_back(key_of(fits[at].param->param),
                                    fits[at].param->text(fits[at].cost, Search::final_digits));
    allowed.push_back(std::move(resets[at]));
  }
  return allowed;
}

}  // namespace collsim::studies
