// The parameters, refusals and costs that several entries share.
#include <bit>
#include <cmath>

#include <fmt/format.h>

#include "algorithms/catalogue.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/patterns/by_node.hpp"

namespace collsim {

Parameter segment_parameter(Texts values) {
  return {.name = "segment",
          .help = "the most in one message; 0 for no limit",
          .type = Parameter::Type::size,
          .values = std::move(values),
          .least = 0};
}

Parameter radix_parameter(Texts values) {
  return {.name = "radix", .help = "k", .values = std::move(values), .least = 2, .most = 256};
}

Parameter fanout_parameter() {
  return {.name = "fanout", .help = "the number of chains", .values = {"4"}};
}

Parameter choice_parameter(std::string name, std::string help, Texts values) {
  return {std::move(name), std::move(help), Parameter::Type::choice, std::move(values)};
}

Parameter algorithm_parameter(std::string name, std::string help, Operation operation,
                              Texts values) {
  return {.name = std::move(name),
          .help = std::move(help),
          .type = Parameter::Type::algorithm,
          .values = std::move(values),
          .operation = operation};
}

Parameter between_parameter(Operation operation, Texts values) {
  return algorithm_parameter("between", fmt::format("the {} between nodes", name_of(operation)),
                             operation, std::move(values));
}

std::string unless_power_of_two(const Job& job, const Settings& /*settings*/) {
  return std::has_single_bit(static_cast<unsigned>(job.ranks()))
             ? ""
             : "it needs a power of two of ranks";
}

std::string unless_even(const Job& job, const Settings& /*settings*/) {
  return job.ranks() % 2 == 0 ? "" : "it needs an even number of ranks";
}

std::string unless_two_ranks(const Job& job, const Settings& /*settings*/) {
  return job.ranks() == 2 ? "" : "it needs exactly 2 ranks";
}

std::string unless_blocks_are_equal(const Job& job, const Settings& /*settings*/) {
  return job.count % static_cast<std::uint64_t>(job.ranks()) == 0
             ? ""
             : "it needs equally many elements for each rank";
}

std::string equal_layers_refusal(const Job& job, const Settings& settings) {
  const std::string reason = unless_blocks_are_equal(job, settings);
  return reason.empty() ? layers_refusal(job, settings) : reason;
}

std::string nvls_refusal(const Job& job, const Settings& settings) {
  if (job.memory != Memory::gpu) return "it takes GPU buffers only";
  if (!nvls_can_reduce(job))
    return fmt::format("NVSwitches have no {} of {}", name_of(job.op), name_of(job.datatype));
  return layers_refusal(job, settings);
}

Algorithm nvls_entry(Operation operation, const char* summary, const char* default_between,
                     Task (*run)(Comm, Call)) {
  // One NVLink domain takes blocks of any size, and a single node lies in one domain.
  const auto refusal = [blocked = traits_of(operation).blocked](const Job& job,
                                                                const Settings& settings) {
    const std::string reason = nvls_refusal(job, settings);
    return reason.empty() && blocked && job.nodes > 1 ? unless_blocks_are_equal(job, settings)
                                                      : reason;
  };
  const std::string help = fmt::format("the {} between NVLink domains", name_of(operation));
  return {.operation = operation,
          .name = "nvls",
          .summary = summary,
          .formula = "as between",
          .source = sources::nccl,
          .parameters = {algorithm_parameter("between", help, operation, {default_between})},
          .needs = Offload::nvls,
          .refusal = refusal,
          .run = run};
}

std::string sequence_refusal(const Job& job, const Settings& settings) {
  for (const Settings::Value& step : settings.values()) {
    std::string reason = inner_refusal(job, settings, step.name, Part::whole);
    if (!reason.empty()) return reason;
  }
  return {};
}

Cost sequence_cost(const CostModel& model, double bytes, const Settings& settings) {
  Cost total;
  for (const Settings::Value& step : settings.values()) total += step.variant->cost(model, bytes);
  return total;
}

Cost block_layers_cost(const CostModel& model, double bytes, const Settings& settings) {
  const CostModel node = model.within_node();
  return settings.algorithm("within").cost(node, bytes) + model.copy(bytes) +
         settings.algorithm("between").cost(model.across_nodes(), bytes / node.ranks());
}

Cost rooted_leaders_cost(const CostModel& model, double bytes, const Settings& settings) {
  return settings.algorithm("between").cost(model.leaders(), bytes) +
         settings.algorithm("within").cost(model.within_node(), bytes);
}

// The messages of a batch share one latency. Beyond 1024 steps, the steps are sampled.
Cost overlapped_cost(const CostModel& model, double bytes, int at_once) {
  const int steps = model.ranks() - 1;
  const int sample = steps / 1024 + 1;
  Cost total;
  for (int step = 1; step <= steps; step += sample) {
    Cost one = model.shift(step, bytes / model.ranks());
    const double latency = model.shift(step, 0).seconds;
    const double shared = 1 - std::ceil(static_cast<double>(steps) / at_once) / steps;
    one.seconds -= shared * std::max(0.0, latency - model.overhead());
    total += std::min(sample, steps + 1 - step) * one;
  }
  return total;
}

Cost pairwise_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return overlapped_cost(model, bytes, 1);
}

Cost all_pairs_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return overlapped_cost(model, bytes, model.ranks());
}

}  // namespace collsim
