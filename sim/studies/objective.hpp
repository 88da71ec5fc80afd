// Predicts a few cheap measurements again and again, under other values of the system's keys.
#pragma once

#include "sim/studies/comparison.hpp"
#include "sim/studies/fit_params.hpp"
#include "sim/studies/surrogate.hpp"

namespace collsim::studies {

using Assignments = std::vector<std::pair<std::string_view, std::string>>;

// Chooses samples whose simulation costs about `messages` messages in all: the cheapest samples,
// and a few sizes from each costlier log.
std::vector<Sample> cheap_samples(const Cluster& cluster, const Registry& registry,
                                  std::span<const Sample> samples, double messages,
                                  const sim::Method& method);
// As above, but simulates every sample to learn its cost, which shortcuts can make far less than
// its messages suggest.
std::vector<Sample> cheap_samples_by_trial(const Cluster& cluster, const Registry& registry,
                                           std::span<const Sample> samples, double messages,
                                           const sim::Method& method, int workers);

// Turns `one_per_core` into a number of workers.
int workers_for_trials(int workers);

struct Trial {
  Assignments assignments;
  Scope scope{};  // samples outside it keep their earlier predictions
};

struct Objective {
  const System& base;
  const Registry& registry;
  std::vector<Sample> samples;
  int workers = 1;
  sim::Method method{};

  // Each trial's prediction of each sample. `on_step` gets the share of the work done.
  [[nodiscard]] std::vector<Numbers> run(
      const std::vector<Trial>& trials, const Numbers& earlier,
      const std::function<void(double part)>& on_step = {}) const;
  // Predicts other samples than its own, once.
  [[nodiscard]] std::vector<Compared> compare(std::span<const Sample> others,
                                              const Assignments& assignments) const;
  // The algorithm that each of other samples would run. Nothing is simulated.
  [[nodiscard]] std::vector<std::string> algorithms(std::span<const Sample> others,
                                                    const Assignments& assignments) const;
};

}  // namespace collsim::studies
