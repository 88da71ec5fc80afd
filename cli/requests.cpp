#include "cli/requests.hpp"

#include <charconv>

#include "algorithms/core/layout.hpp"
#include "algorithms/core/routing.hpp"
#include "sim/plan/environment.hpp"

namespace collsim::cli {

using plan::parse_choice;
using plan::parse_count;

namespace {

std::vector<std::string> parse_interfaces(std::string_view text) {
  constexpr std::size_t max_rails = 64;
  std::vector<std::string> names;
  for (const std::string_view name : split_list(text)) {
    if (std::ranges::count(names, name) > 0)
      throw InputError("--interface names {} twice.", in_quotes(name));
    if (names.size() == max_rails)
      throw InputError("--interface is past the limit of {} names.", max_rails);
    names.emplace_back(name);
  }
  return names;
}

std::uint64_t parse_seed(std::string_view text) {
  return static_cast<std::uint64_t>(
      reading("--seed", [&] { return parse_integer(text, 0, INT64_MAX); }));
}

double parse_skew(std::string_view text) {
  double skew = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), skew);
  if (error != std::errc() || end != text.data() + text.size())
    throw InputError("--skew is {}, which is not a number such as 0.3.", in_quotes(text));
  return skew;
}

plan::RoutingRequest routing_request(const RoutingFlags& flags, std::string_view seed) {
  plan::RoutingRequest request{.seed = parse_seed(seed)};
  if (flags.tokens) request.tokens = parse_count("--tokens", *flags.tokens, 1, max_tokens);
  if (flags.experts) request.experts = parse_count("--experts", *flags.experts, 1, max_experts);
  if (flags.top_k) request.top_k = parse_count("--top-k", *flags.top_k, 1, max_top_k);
  if (flags.max_nodes)
    request.max_nodes = parse_count("--max-nodes", *flags.max_nodes, 0, max_ranks_in_job);
  if (flags.skew) request.skew = parse_skew(*flags.skew);
  return request;
}

}  // namespace

int parse_jobs(const Flag& jobs) {
  return jobs ? parse_count("--jobs", *jobs, 1, sim::max_jobs) : sim::one_per_core;
}

sim::Method parse_method(const ShortcutFlags& flags) {
  sim::Method method;
  if (flags.sharing)
    method = sim::method_with(parse_choice<sim::Solver>(
        "--sharing", *flags.sharing, {"fast", "simgrid", "batched"}, "a sharing model"));
  if (!flags.exact) return method;
  if (method.solver == sim::Solver::batched)
    throw InputError("--exact and --sharing batched exclude each other.");
  return {method.solver, sim::no_shortcuts};
}

plan::SystemRequest system_request(const SystemFlags& flags, const Flag& library) {
  plan::SystemRequest request{flags.system.value_or(""), flags.overrides};
  if (library) request.library = plan::parse_library(*library);
  std::ranges::transform(flags.environment, std::back_inserter(request.environment),
                         plan::parse_variable);
  return request;
}

plan::JobRequest job_request(const SystemFlags& flags, const PlacementFlags& placement) {
  plan::JobRequest request{.placement = plan::parse_placement("--placement", placement.placement)};
  if (flags.nodes)
    request.nodes =
        plan::parse_counts("--nodes", *flags.nodes, max_ranks_in_job, plan::Steps::doubling);
  if (flags.ranks_per_node)
    request.ranks_per_node =
        parse_count("--ranks-per-node", *flags.ranks_per_node, 1, max_ranks_per_node);
  if (placement.memory) request.memory = plan::parse_memory(*placement.memory);
  request.seed = parse_seed(placement.seed);
  return request;
}

plan::AlgorithmRequest algorithm_request(const AlgorithmFlags& flags) {
  return {flags.algorithm, flags.plugins, {}, flags.unchecked};
}

plan::CallRequest call_request(const JobFlags& flags, std::string_view seed) {
  plan::CallRequest request{
      .counts = flags.counts,
      .datatype = plan::parse_datatype(flags.datatype),
      .op = plan::parse_op(flags.op),
      .root = parse_count("--root", flags.root, 0, max_ranks_in_job - 1),
      .in_place = flags.in_place,
      .overlap = {parse_count("--in-flight", flags.in_flight, 1, 1024), flags.overlap},
      .rival = flags.rival,
      .routing = routing_request(flags, seed)};
  if (flags.operation) request.operations = plan::parse_operations(*flags.operation);
  if (flags.size || !flags.counts)
    request.sizes = plan::parse_sizes("--size", flags.size.value_or(flags.default_size));
  if (flags.timing) request.timing = plan::parse_timing(*flags.timing);
  if (flags.progress)
    request.overlap.progress = parse_choice<ProgressMode>(
        "--progress", *flags.progress, {"calls", "thread", "adapter"}, "a kind of progress");
  if (flags.tests) request.overlap.tests = parse_count("--tests", *flags.tests, 0, 100'000);
  return request;
}

plan::SimOptions sim_options(const SimFlags& flags) {
  plan::SimOptions options{.is_cold = flags.cold, .method = parse_method(flags)};
  // A timeline shows every message of every rank.
  if (flags.timeline)
    options.method.shortcuts.folding = options.method.shortcuts.steady_state = false;
  if (flags.transport) options.transports = plan::parse_transports(*flags.transport);
  if (!flags.strided) return options;
  options.stride_block =
      reading("--strided", [&] { return parse_size(*flags.strided, BareNumber::is_bytes); });
  if (options.stride_block == 0)
    throw InputError("--strided is 0, but a block has at least one byte.");
  return options;
}

plan::CollectiveRequest collective_request(const SimFlags& flags) {
  return {system_request(flags, flags.library), job_request(flags, flags), algorithm_request(flags),
          call_request(flags, flags.seed),      sim_options(flags),        parse_jobs(flags.jobs)};
}

emu::Setup emu_setup(const EmuFlags& flags, Memory memory) {
  emu::Setup setup;
  if (flags.ranks) setup.ranks = parse_count("--ranks", *flags.ranks, 1, max_ranks_in_job);
  if (flags.namespace_prefix) setup.ranks_per_node = 1;
  if (flags.ranks_per_node)
    setup.ranks_per_node =
        parse_count("--ranks-per-node", *flags.ranks_per_node, 1, emu::Setup::max_local_ranks);
  setup.namespace_prefix = flags.namespace_prefix.value_or("");
  setup.provider = flags.provider.value_or("");
  if (flags.interface) setup.interfaces = parse_interfaces(*flags.interface);
  if (memory == Memory::gpu) setup.open_device = emu::open_cuda;
  setup.always_stage =
      parse_choice<int>("--gpu-path", flags.gpu_path, {"auto", "staged"}, "a path") == 1;
  if (setup.always_stage && memory != Memory::gpu)
    throw InputError("--gpu-path needs --memory gpu.");
  setup.warmups = parse_count("--warmup", flags.warmup, 0, emu::Setup::max_repeats);
  if (flags.repeats)
    setup.repeats = parse_count("--repeats", *flags.repeats, 1, emu::Setup::max_repeats);
  setup.timeout = std::chrono::seconds(parse_count("--timeout", flags.timeout, 1, 86'400));
  return setup;
}

}  // namespace collsim::cli
