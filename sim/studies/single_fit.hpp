// Fits of one parameter at a time, which ask whether one part alone can explain the measurements.
#pragma once

#include "sim/studies/objective.hpp"

namespace collsim::studies {

struct SingleFit {
  const ContinuousParam* param;
  Trial others;  // the values of the other keys; the scope covers `param` too
  double cost = 0;
  double loss = 0;
};

// Gives each fit the best cost between its present one and its parameter's maximum, and the loss
// there. `earlier` has the predictions of the samples outside a fit's scope.
void fit_each(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
              const Numbers& earlier);
// The same in three trials each, for fits of the base that already have an estimate of their cost.
void refine_each(std::vector<SingleFit>& fits, const Objective& objective, const Loss& loss,
                 const Numbers& at_base);

}  // namespace collsim::studies
