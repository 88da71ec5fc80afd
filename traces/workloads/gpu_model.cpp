#include "traces/workloads/gpu_model.hpp"

#include "models/machine/compute_params.hpp"

namespace collsim::replay {
namespace {

// A rate that is set on top of a preset is meant to replace the preset's model.
bool has_flat_rate(const System& system) {
  if (system.get(param::gpu_peak_flops).per_second == 0) return true;
  const System::Entry* flat = system.find(param::gpu_tensor_flops.key);
  return flat != nullptr && flat->layer > system.find(param::gpu_peak_flops.key)->layer;
}

}  // namespace

GpuModel gpu_model_of(const System& system, std::optional<FlopRate> given) {
  const FlopRate peak = system.get(param::gpu_peak_flops);
  const FlopRate fp8_peak = system.get(param::gpu_peak_fp8_flops);
  GpuModel gpu;
  if (given || has_flat_rate(system)) {
    gpu = GpuModel::at_flat_rate(given ? *given : system.get(param::gpu_tensor_flops));
  } else {
    const double efficiency = system.get(param::product_efficiency).value;
    gpu.is_flat = false;
    gpu.half_width = system.get(param::half_width);
    gpu.products = {peak.per_second * efficiency};
    if (fp8_peak.per_second > 0) gpu.fp8_products = {fp8_peak.per_second * efficiency};
    gpu.attention = {gpu.products.per_second * system.get(param::attention_efficiency).value};
    gpu.memory_bandwidth =
        system.get(param::gpu_peak_memory_bandwidth) * system.get(param::memory_efficiency).value;
  }
  gpu.overlap_efficiency = system.get(param::overlap_efficiency).value;
  if (const Bytes capacity = system.get(param::gpu_memory); capacity < largest_size)
    gpu.capacity = capacity;
  gpu.peak = peak;
  gpu.fp8_peak = fp8_peak;
  return gpu;
}

}  // namespace collsim::replay
