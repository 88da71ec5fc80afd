// A linear stand-in for the simulator, on which an optimiser can afford thousands of steps. A time
// is a sum of costs along a critical path, so it is exact until that path changes.
#pragma once

#include <vector>

namespace collsim::studies {

using Numbers = std::vector<double>;

// Cauchy's loss on the logarithm of each ratio, in which a wild point counts for little.
struct Loss {
  Numbers measured;
  Numbers weights;   // which sum to 1
  double scale = 0;  // the error from which points begin to be discounted

  [[nodiscard]] double operator()(const Numbers& predicted) const;
};

struct Surrogate {
  struct Variable {
    double now = 0;
    double base = 0;    // towards which it is drawn, weakly
    double offset = 0;  // added before taking its logarithm
    double least = 0;
    double most = 0;
    Numbers slopes{};  // of each prediction; empty if all are 0
  };
  struct Solution {
    Numbers values;
    double loss = 0;
    double pull = 0;  // the penalty for leaving the bases
  };

  const Loss* loss;
  Numbers predicted;
  std::vector<Variable> variables;

  [[nodiscard]] Solution solve() const;
  struct Collinearity {
    int nearest = -1;     // of the others, in its effect
    double own_part = 1;  // of the effect, that they cannot give together
  };
  [[nodiscard]] Collinearity collinearity_of(const Numbers& slopes,
                                             const std::vector<std::size_t>& others) const;
};

}  // namespace collsim::studies
