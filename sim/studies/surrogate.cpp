#include "sim/studies/surrogate.hpp"

#include <nlopt.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

namespace collsim::studies {
namespace {

// The weight of the penalty on the squared logarithm of a parameter's change. It is a share of the
// loss, so that it vanishes on data without noise.
constexpr double regularisation = 0.002;
// The linear model could predict a negative time, so it is cut off at this share of the prediction.
constexpr double min_ratio = 0.05;

double log_ratio(double predicted, double measured) {
  return std::log(std::max(predicted / measured, 1e-6));
}

// NLopt's variables are the logarithms of the parameters that may change.
struct Problem {
  const Surrogate& surrogate;
  double penalty;
  std::vector<std::size_t> free{};
  Numbers start{};  // the predictions, with the fixed variables in place
  Surrogate::Solution latest{};

  double evaluate(const double* logs, double* gradient) {
    const Loss& loss = *surrogate.loss;
    Numbers times = start;
    for (std::size_t at = 0; at < free.size(); ++at) {
      const Surrogate::Variable& variable = surrogate.variables[free[at]];
      const double value = latest.values[free[at]] =
          std::max(std::exp(logs[at]) - variable.offset, 0.0);
      for (std::size_t row = 0; row < times.size(); ++row)
        times[row] += variable.slopes[row] * (value - variable.now);
    }
    Numbers by_time(times.size());
    for (const auto& [row, measured, weight] : loss.terms) {
      const double error = log_ratio(times[row], measured);
      if (times[row] > min_ratio * surrogate.predicted[row])
        by_time[row] += weight * 2 * error / (loss.scale * loss.scale + error * error) / times[row];
    }
    for (std::size_t row = 0; row < times.size(); ++row)
      times[row] = std::max(times[row], min_ratio * surrogate.predicted[row]);
    latest.loss = loss(times);
    latest.penalty = 0;
    for (std::size_t at = 0; at < free.size(); ++at) {
      const Surrogate::Variable& variable = surrogate.variables[free[at]];
      const double change = logs[at] - std::log(variable.base + variable.offset);
      latest.penalty += penalty * change * change;
      if (gradient != nullptr)
        gradient[at] = 2 * penalty * change +
                       std::exp(logs[at]) * std::inner_product(by_time.begin(), by_time.end(),
                                                               variable.slopes.begin(), 0.0);
    }
    return latest.loss + latest.penalty;
  }
};

double orthonormalise_against(Numbers& vector, const std::vector<Numbers>& axes) {
  for (const Numbers& axis : axes) {
    const double along = dot(vector, axis);
    for (std::size_t row = 0; row < vector.size(); ++row) vector[row] -= along * axis[row];
  }
  return normalise(vector);
}

}  // namespace

double dot(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double normalise(Numbers& vector) {
  const double length = std::sqrt(dot(vector, vector));
  for (double& each : vector) each = length > 0 ? each / length : 0;
  return length;
}

double Loss::operator()(const Numbers& predicted) const {
  double total = 0;
  for (const auto& [row, measured, weight] : terms) {
    const double error = log_ratio(predicted[row], measured) / scale;
    total += weight * std::log1p(error * error);
  }
  return total;
}

Surrogate::Solution Surrogate::solve() const {
  Problem problem{
      .surrogate = *this, .penalty = regularisation * (*loss)(predicted), .start = predicted};
  Numbers logs;
  Numbers lower;
  Numbers upper;
  for (std::size_t index = 0; index < variables.size(); ++index) {
    const Variable& variable = variables[index];
    const double value = std::clamp(variable.now, variable.min, variable.max);
    problem.latest.values.push_back(value);
    if (variable.slopes.empty()) continue;
    if (variable.min == variable.max) {
      for (std::size_t row = 0; row < predicted.size(); ++row)
        problem.start[row] += variable.slopes[row] * (value - variable.now);
      continue;
    }
    problem.free.push_back(index);
    logs.push_back(std::log(value + variable.offset));
    lower.push_back(std::log(variable.min + variable.offset));
    upper.push_back(std::log(variable.max + variable.offset));
  }
  if (!logs.empty()) {
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> optimiser(
        nlopt_create(NLOPT_LD_SLSQP, static_cast<unsigned>(logs.size())), nlopt_destroy);
    nlopt_set_lower_bounds(optimiser.get(), lower.data());
    nlopt_set_upper_bounds(optimiser.get(), upper.data());
    nlopt_set_min_objective(
        optimiser.get(),
        [](unsigned /*count*/, const double* at, double* gradient, void* data) {
          return static_cast<Problem*>(data)->evaluate(at, gradient);
        },
        &problem);
    nlopt_set_ftol_rel(optimiser.get(), 1e-6);
    nlopt_set_maxeval(optimiser.get(), 200);
    // NLopt leaves its best point in `logs` however it stops, so its status is ignored.
    double min = 0;
    nlopt_optimize(optimiser.get(), logs.data(), &min);
  }
  problem.evaluate(logs.data(), nullptr);
  return problem.latest;
}

Surrogate::Collinearity Surrogate::collinearity_of(const Numbers& slopes,
                                                   const std::vector<std::size_t>& others) const {
  const auto effect_of = [&](Numbers effect) {
    effect.resize(predicted.size());
    for (std::size_t row = 0; row < effect.size(); ++row)
      effect[row] /= std::max(predicted[row], 1e-12);
    normalise(effect);
    return effect;
  };
  Numbers own = effect_of(slopes);
  std::vector<Numbers> axes;
  int nearest = -1;
  double likeness = 0;
  for (const std::size_t other : others) {
    Numbers axis = effect_of(variables[other].slopes);
    if (const double cosine = std::abs(dot(own, axis)); cosine > likeness) {
      likeness = cosine;
      nearest = static_cast<int>(other);
    }
    if (orthonormalise_against(axis, axes) > 1e-6) axes.push_back(std::move(axis));
  }
  return {nearest, orthonormalise_against(own, axes)};
}

}  // namespace collsim::studies
