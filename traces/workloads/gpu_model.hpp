#pragma once

#include <optional>

#include "models/system/system.hpp"

namespace collsim::replay {

// How fast a rank computes a neural network, and how much it can hold. Rates are sustained ones.
struct GpuModel {
  // Computes everything at one rate, and has no limit on memory.
  static GpuModel at_flat_rate(FlopRate rate) { return {rate, rate, rate}; }

  FlopRate products{};
  std::optional<FlopRate> fp8_products{};
  FlopRate attention{};
  Bandwidth memory_bandwidth{};
  int half_width = 0;
  bool is_flat = true;
  double overlap_efficiency = 1;
  std::optional<Bytes> capacity{};
  // For MFU; 0 if unknown.
  FlopRate peak{0};
  FlopRate fp8_peak{0};
};

// With `given`, the user's rate replaces the system's.
GpuModel gpu_model_of(const System& system, std::optional<FlopRate> given);

}  // namespace collsim::replay
