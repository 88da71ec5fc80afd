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
};

// A quantity, held as a cost: a time, or 1 / a rate, share or size. Predictions are nearly linear
// in those.
struct ContinuousParam {
  AnyParam param;
  Scope scope;
  double base = 0;
  double least = 0;  // 0 only if the base is
  double most = 0;
  double cheapest = 0;    // the least that is physical, which sets the scale of a change from 0
  bool is_rated = false;  // hardware does not beat its datasheet

  [[nodiscard]] std::string text(double cost, int digits) const;
};

// A threshold, a count or a choice, which predictions follow in steps.
struct DiscreteParam {
  std::string_view key;
  Scope scope;
  std::vector<std::string> options;  // the base's first
  bool chooses_algorithms = false;
};

// Those that some of the samples are in the scope of, and that --set has not fixed.
std::vector<ContinuousParam> continuous_params_for(const Cluster& cluster,
                                                   std::span<const Sample> samples);
std::vector<DiscreteParam> discrete_params_for(const Cluster& cluster,
                                               std::span<const Sample> samples);

}  // namespace collsim::studies
