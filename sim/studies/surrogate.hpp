// A linear stand-in for the simulator, on which an optimiser can afford thousands of steps. A time
// is a sum of costs along a critical path, so the model is exact until that path changes.
#pragma once

#include <vector>

namespace collsim::studies {

using Numbers = std::vector<double>;

double dot(const Numbers& a, const Numbers& b);
// Returns the vector's previous length.
double normalise(Numbers& vector);

// The Cauchy loss of log(predicted / measured), in which an outlier counts for little.
struct Loss {
  // A measurement, and the prediction that it is compared with. Terms may share a prediction.
  struct Term {
    std::size_t row = 0;
    double measured = 0;
    double weight = 0;
  };
  std::vector<Term> terms;  // whose weights sum to 1
  double scale = 0;         // errors beyond this are discounted as outliers

  [[nodiscard]] double operator()(const Numbers& predicted) const;
};

struct Surrogate {
  struct Variable {
    double now = 0;
    double base = 0;    // the value that the penalty favours
    double offset = 0;  // added before taking its logarithm
    double min = 0;
    double max = 0;
    Numbers slopes{};  // of each prediction; empty if all are 0
  };
  struct Solution {
    Numbers values;
    double loss = 0;
    double penalty = 0;  // for moving the variables from their base values
  };

  const Loss* loss;
  Numbers predicted;
  std::vector<Variable> variables;

  [[nodiscard]] Solution solve() const;
  struct Collinearity {
    int nearest = -1;     // the other variable with the most similar effect
    double own_part = 1;  // the share of the effect that no mix of the others can give
  };
  [[nodiscard]] Collinearity collinearity_of(const Numbers& slopes,
                                             const std::vector<std::size_t>& others) const;
};

}  // namespace collsim::studies
