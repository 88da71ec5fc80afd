// Predicts a few cheap measurements again and again, under other values of the system's keys.
#pragma once

#include "sim/studies/fit_params.hpp"
#include "sim/studies/surrogate.hpp"

namespace collsim::studies {

using Assignments = std::vector<std::pair<std::string_view, std::string>>;

// Those that take as long to simulate as so many messages: the cheapest, and some sizes of the
// dearer sweeps.
std::vector<Sample> cheap_samples(const Cluster& cluster, const Registry& registry,
                                  std::span<const Sample> samples, double messages);

struct Trial {
  Assignments assignments;
  Scope scope{};  // outside which the earlier predictions stand
};

struct Objective {
  const System& base;
  const Registry& registry;
  std::vector<Sample> samples;
  int jobs = 1;

  // Each trial's prediction of each sample. `on_step` is called as each part ends.
  [[nodiscard]] std::vector<Numbers> run(const std::vector<Trial>& trials, const Numbers& earlier,
                                         const std::function<void(double part)>& on_step) const;
};

}  // namespace collsim::studies
