#include "python/keywords.hpp"

#include "algorithms/core/routing.hpp"
#include "sim/plan/environment.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::python {

std::vector<std::string> Keywords::all(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::optional<std::string> Keywords::text(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::optional<int> Keywords::count(std::string_view name, int min, int max) const {
  return parsed(name,
                [&](std::string_view value) { return plan::parse_count(name, value, min, max); });
}

int Keywords::workers() const { return plan::parse_jobs(text("jobs")); }

sim::Method Keywords::method() const { return plan::parse_method(text("sharing"), has("exact")); }

plan::SystemRequest Keywords::system() const {
  plan::SystemRequest request{text("system").value_or(""), all("set"),
                              parsed("library", plan::parse_library)};
  std::ranges::transform(all("env"), std::back_inserter(request.environment), plan::parse_variable);
  return request;
}

plan::JobRequest Keywords::job() const {
  plan::JobRequest request{.ranks_per_node = count("ranks_per_node", 1, max_ranks_per_node),
                           .memory = parsed("memory", plan::parse_memory)};
  if (const auto nodes = text("nodes"))
    request.nodes = plan::parse_counts("nodes", *nodes, max_ranks_in_job, plan::Steps::doubling);
  if (const auto placement = text("placement"))
    request.placement = plan::parse_placement("placement", *placement);
  request.seed = parsed("seed", plan::parse_seed).value_or(request.seed);
  return request;
}

plan::AlgorithmRequest Keywords::algorithms() const {
  return {text("algorithm").value_or("auto"), all("plugin"), algorithms_, has("unchecked")};
}

plan::CallRequest Keywords::calls() const {
  plan::CallRequest request{
      .operations = plan::parse_operations(text("operation").value_or("all")),
      .counts = text("counts"),
      .root = count("root", 0, max_ranks_in_job - 1).value_or(0),
      .in_place = has("in_place"),
      .timing = parsed("timing", plan::parse_timing),
      .overlap = {.in_flight = parsed("in_flight", plan::parse_in_flight).value_or(1),
                  .computes = has("overlap"),
                  .tests = parsed("tests", plan::parse_tests)},
      .rival = text("rival"),
      .routing = {count("tokens", 1, max_tokens), count("experts", 1, max_experts),
                  count("top_k", 1, max_top_k), count("max_nodes", 0, max_ranks_in_job),
                  parsed("skew", plan::parse_skew), job().seed}};
  request.datatype = parsed("datatype", plan::parse_datatype).value_or(request.datatype);
  request.op = parsed("op", plan::parse_op).value_or(request.op);
  if (const auto size = text("size")) request.sizes = plan::parse_sizes("size", *size);
  if (const auto progress = text("progress"))
    request.overlap.progress = plan::parse_progress(*progress, true);
  return request;
}

plan::SimOptions Keywords::options() const {
  return {parsed("transport", plan::parse_transports).value_or(std::vector<Transport>()),
          has("cold"), parsed("strided", plan::parse_stride).value_or(0), method()};
}

plan::CollectiveRequest Keywords::collectives() const {
  return {system(), job(), algorithms(), calls(), options(), workers()};
}

plan::ReplayRequest Keywords::replay() const {
  plan::ReplayRequest request{
      .trace = text("trace").value_or(""),
      .system = system(),
      .job = job(),
      .algorithms = {.plugins = all("plugin"), .own = algorithms_, .unchecked = has("unchecked")},
      .rules = all("algorithm"),
      .options = options(),
      .workers = workers(),
      .flops = parsed("flops", std::bind_front(plan::parse_rate, "flops")),
      .eager_limit = parsed("eager_limit", std::bind_front(plan::parse_bytes, "eager_limit")),
      .ranks = count("ranks", 1, max_ranks_in_job),
      .groups = text("groups"),
      .bcast = text("bcast"),
      .panel_flops = parsed("panel_flops", std::bind_front(plan::parse_rate, "panel_flops")),
      .non_blocking = has("non_blocking")};
  if (const auto progress = text("progress"))
    request.progress = plan::parse_progress(*progress, false);
  if (const auto loggops = text("loggops"))
    request.backend = reading("loggops", [&] { return sim::parse_loggops(*loggops); });
  return request;
}

studies::LogRequest Keywords::logs() const {
  studies::LogRequest request{system(), algorithms(), {}, workers(), method()};
  std::ranges::transform(all("logs"), std::back_inserter(request.logs), logs::source_of);
  if (request.logs.empty()) throw InputError("logs is empty.");
  return request;
}

}  // namespace collsim::python
