#include "sim/studies/other_fits.hpp"

#include <cmath>

#include "sim/studies/parts.hpp"
#include "sim/studies/single_fit.hpp"

namespace collsim::studies {
namespace {

// How each prediction changes when a parameter's cost rises, for each parameter that is a part's or
// has slopes. A limit that the fit does not reach has no slopes, so its effect is simulated.
std::vector<Numbers> effects_of(const Search& search, const Surrogate& surrogate) {
  std::vector<Numbers> effects;
  std::vector<std::size_t> unreached;
  std::vector<Trial> trials;
  for (const ContinuousParam& param : search.continuous_params()) {
    const std::size_t index = effects.size();
    effects.push_back(surrogate.variables[index].slopes);
    if (!effects.back().empty() || part_with(key_of(param.param)) == nullptr) continue;
    Numbers costs = search.values();
    costs[index] = param.max;
    unreached.push_back(index);
    trials.push_back({search.assignments_for(costs), param.scope});
  }
  for (std::size_t trial = 0;
       Numbers & changed : search.objective().run(trials, search.predicted())) {
    for (std::size_t row = 0; row < changed.size(); ++row) changed[row] -= search.predicted()[row];
    effects[unreached[trial++]] = std::move(changed);
  }
  return effects;
}

}  // namespace

// Each parameter in turn takes the blame from the fitted ones whose effect resembles its own.
std::vector<OtherFit> other_fits_of(const Search& search) {
  constexpr double max_own_part = 0.5;
  const std::vector<ContinuousParam>& params = search.continuous_params();
  const Surrogate surrogate = search.surrogate();
  const std::vector<Numbers> effects = effects_of(search, surrogate);

  std::vector<SingleFit> fits;
  std::vector<OtherFit> resets;
  for (std::size_t index = 0; index < params.size(); ++index) {
    Numbers costs = search.values();
    Scope scope = params[index].scope;
    OtherFit reset;
    for (std::size_t fitted = 0; fitted < params.size(); ++fitted) {
      if (fitted == index || costs[fitted] <= params[fitted].base ||
          surrogate.collinearity_of(effects[index], {fitted}).nearest < 0 ||
          surrogate.collinearity_of(effects[index], {fitted}).own_part > max_own_part)
        continue;
      costs[fitted] = params[fitted].base;
      scope = scope.joined_with(params[fitted].scope);
      reset.changes.emplace_back(key_of(params[fitted].param),
                                 params[fitted].text(costs[fitted], Search::final_digits));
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
