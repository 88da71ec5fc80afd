// The parameters that a calibration may change, and how far.
#pragma once

#include "sim/studies/log_points.hpp"

namespace collsim::studies {

// Which measurements a parameter can affect.
struct Scope {
  enum Sender : std::uint8_t { host = 1, mpi_on_gpu = 2, kernel = 4, cores = 3, gpus = 6, any = 7 };
  enum Path : std::uint8_t { anywhere, between_nodes, within_nodes };
  Sender senders = any;
  Path path = anywhere;

  [[nodiscard]] bool covers(const logs::Measurement& row) const;
  [[nodiscard]] Scope joined_with(Scope other) const;
};

// A parameter is fitted as a cost: a time, or the inverse of a rate, share or size. Predictions are
// nearly linear in costs.
struct ContinuousParam {
  AnyParam param;
  Scope scope;
  double base = 0;
  double min = 0;  // 0 only if the base value is 0
  double max = 0;
  double physical_min = 0;         // also the scale of a change from a base of 0
  bool is_from_datasheet = false;  // hardware is not expected to beat `base`

  // Added to a cost before it is scaled, as no factor moves a cost of 0.
  [[nodiscard]] double offset() const { return base == 0 ? physical_min : 0; }
  [[nodiscard]] std::string text(double cost, int digits) const;
};

// A threshold, a count or a choice. Predictions change with it in steps, so it has no slope.
struct DiscreteParam {
  std::string_view key;
  Scope scope;
  std::vector<std::string> options;  // the base system's value comes first
  bool chooses_algorithms = false;
};

// The parameters that can affect some sample, and that no override has fixed.
std::vector<ContinuousParam> continuous_params_for(const Cluster& cluster,
                                                   std::span<const Sample> samples);
std::vector<DiscreteParam> discrete_params_for(const Cluster& cluster,
                                               std::span<const Sample> samples);

}  // namespace collsim::studies
