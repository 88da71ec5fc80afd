// NCCL's tuning model for its symmetric kernels.
#include <algorithm>
#include <cmath>

#include "algorithms/libraries/nccl_tuning.hpp"

namespace collsim::profiles {
namespace {

// A kernel takes latency + volume / min(blocks * block_rate, peak). Rates are in GiB/s.
struct KernelModel {
  double latency_us;
  double volume;
  double block_rate;
  double peak;
  int most_blocks = max_channels;

  [[nodiscard]] double microseconds(int blocks) const {
    constexpr double bytes_per_us = (1 << 30) / 1e6;
    return latency_us + volume / (std::min(blocks * block_rate, peak) * bytes_per_us);
  }
};

KernelModel model_of(SymmetricKernel kernel, bool is_blackwell, const Job& job) {
  const bool is_allreduce = job.operation == Operation::allreduce;
  const double ranks = job.ranks();
  const double bytes = static_cast<double>(job.bytes()) / (is_allreduce ? 1 : ranks);
  KernelModel model = is_blackwell ? KernelModel{is_allreduce ? 19.5 : 13, 0, 55, 600}
                                   : KernelModel{7.8, 0, is_allreduce ? 65.0 : 44.0, 320};
  if (kernel.protocol == Protocol::ll) {
    const double of_blackwell = job.operation == Operation::allgather ? 8.5 : 11;
    model.latency_us = is_blackwell ? of_blackwell : 4.5;
    model.volume = 9 * ranks * bytes;
    if (kernel.multicasts) model.block_rate *= 1.1;
    return model;
  }
  model.volume = (ranks - 1) * bytes * (is_allreduce ? 2 / ranks : 1);
  if (!kernel.multicasts) return model;
  model.block_rate *= ranks * (is_allreduce ? 1 : 0.55);
  model.most_blocks = static_cast<int>(std::ceil((is_blackwell ? 32 : 16) / ranks));
  if (is_allreduce) {
    model.volume = bytes + bytes / ranks;
    model.peak = is_blackwell ? 1000 : 480;
  }
  return model;
}

}  // namespace

SymmetricKernel nccl_symmetric_kernel(const NcclSettings& nccl, const NcclGraph& graph,
                                      const Job& job) {
  // A thread block is worth this share of the time.
  constexpr double price = 0.025;
  SymmetricKernel best;
  double least = HUGE_VAL;
  for (const Protocol protocol : {Protocol::ll, Protocol::simple}) {
    for (const bool multicasts : {false, true}) {
      if (multicasts && !graph.has_nvls) continue;
      SymmetricKernel kernel{protocol, multicasts};
      const KernelModel model =
          model_of(kernel, nccl.generation == NcclSettings::Generation::blackwell, job);
      const double quickest = model.microseconds(std::min(model.most_blocks, nccl.ctas.most));
      while (model.microseconds(kernel.blocks) > (1 + price) * quickest) ++kernel.blocks;
      kernel.blocks = nccl.ctas.apply(kernel.blocks);
      const double cost = model.microseconds(kernel.blocks) * (1 + price * kernel.blocks);
      if (cost < least) std::tie(least, best) = std::pair(cost, kernel);
    }
  }
  return best;
}

}  // namespace collsim::profiles
