#include "sim/studies/contradictions.hpp"

#include <algorithm>
#include <array>

#include "models/base/errors.hpp"
#include "models/machine/adapter_params.hpp"
#include "models/machine/library_params.hpp"

namespace collsim::studies {
namespace {

struct GpuModel {
  std::string_view name;
  std::string_view generation;  // as library.nccl.generation has it
};

constexpr auto known_gpu_models = std::to_array<GpuModel>({{"V100", "volta"},
                                                           {"A100", "ampere"},
                                                           {"A800", "ampere"},
                                                           {"H100", "hopper"},
                                                           {"H800", "hopper"},
                                                           {"H200", "hopper"},
                                                           {"B200", "blackwell"},
                                                           {"B300", "blackwell"}});

// Null if the text names none. The GPU of a GH200 is an H100, and that of a GB200 a B200.
const GpuModel* gpu_model_in(std::string_view text) {
  const std::string_view name = text.find("GH200") != std::string_view::npos ? "H100" : text;
  const auto* found = std::ranges::find_if(known_gpu_models, [&](const GpuModel& model) {
    return name.find(model.name) != std::string_view::npos;
  });
  return found == known_gpu_models.end() ? nullptr : found;
}

// The system's GPU model if it differs from the log's, or else "". No key names the model, so it is
// read from the system's description, unless library.nccl.generation contradicts that.
std::string other_gpus(std::string_view logged_name, const System& system) {
  const GpuModel* logged = gpu_model_in(logged_name);
  const GpuModel* described = gpu_model_in(system.description);
  const bool has_generation = system.find(param::nccl_generation.key) != nullptr;
  const std::string generation(system.get(param::nccl_generation));
  if (described != nullptr && (!has_generation || described->generation == generation))
    return described == logged ? "" : fmt::format("{}s", described->name);
  if (has_generation && logged != nullptr && logged->generation != generation)
    return fmt::format("GPUs of the {} generation", generation);
  return "";
}

}  // namespace

std::vector<std::string> contradictions(const logs::Log& log, const Cluster& cluster) {
  const System& system = cluster.system();
  std::vector<std::string> found;
  for (const auto& [model, line] : log.gpu_models) {
    if (const std::string other = other_gpus(model, system); !other.empty())
      found.push_back(
          fmt::format("{}:{}: the log contradicts the system: it ran on {}, but {} has {}.",
                      log.name, line, model, printable(system.name), other));
  }
  for (const auto& [network, line] : log.software_networks) {
    found.push_back(
        fmt::format("{}:{}: the log contradicts the system: its messages went over {}, but {} is "
                    "simulated as a cluster with RDMA adapters.",
                    log.name, line, network, printable(system.name)));
  }
  const auto compare_counts = [&](const std::map<int, int>& logged, int own,
                                  std::string_view noun) {
    for (const auto& [count, line] : logged) {
      if (count != own)
        found.push_back(fmt::format(
            "{}:{}: the log contradicts the system: it ran with {}, but {} has {}.", log.name, line,
            counted(static_cast<std::size_t>(count), noun), printable(system.name), own));
    }
  };
  compare_counts(log.rails, cluster.rails(), "rail");
  compare_counts(log.stripes, std::min(system.get(param::stripes), cluster.rails()), "stripe");
  return found;
}

}  // namespace collsim::studies
