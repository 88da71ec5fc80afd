#include "cli/requests.hpp"

#include "algorithms/check/check.hpp"
#include "algorithms/core/layout.hpp"
#include "algorithms/core/routing.hpp"
#include "sim/plan/environment.hpp"

namespace collsim::cli {

using plan::parse_choice;
using plan::parse_count;
using plan::parse_seed;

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

plan::RoutingRequest routing_request(const RoutingFlags& flags, std::string_view seed) {
  plan::RoutingRequest request{.seed = parse_seed(seed)};
  if (flags.tokens) request.tokens = parse_count("--tokens", *flags.tokens, 1, max_tokens);
  if (flags.experts) request.experts = parse_count("--experts", *flags.experts, 1, max_experts);
  if (flags.top_k) request.top_k = parse_count("--top-k", *flags.top_k, 1, max_top_k);
  if (flags.max_nodes)
    request.max_nodes = parse_count("--max-nodes", *flags.max_nodes, 0, max_ranks_in_job);
  if (flags.skew) request.skew = plan::parse_skew(*flags.skew);
  return request;
}

}  // namespace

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
  plan::CallRequest request{.counts = flags.counts,
                            .datatype = plan::parse_datatype(flags.datatype),
                            .op = plan::parse_op(flags.op),
                            .root = parse_count("--root", flags.root, 0, max_ranks_in_job - 1),
                            .in_place = flags.in_place,
                            .overlap = {plan::parse_in_flight(flags.in_flight), flags.overlap},
                            .rival = flags.rival,
                            .routing = routing_request(flags, seed)};
  if (flags.operation) request.operations = plan::parse_operations(*flags.operation);
  if (flags.size || !flags.counts)
    request.sizes = plan::parse_sizes("--size", flags.size.value_or(flags.default_size));
  if (flags.timing) request.timing = plan::parse_timing(*flags.timing);
  if (flags.progress) request.overlap.progress = plan::parse_progress(*flags.progress, true);
  if (flags.tests) request.overlap.tests = plan::parse_tests(*flags.tests);
  return request;
}

plan::SimOptions sim_options(const SimFlags& flags) {
  plan::SimOptions options{.is_cold = flags.cold,
                           .method = plan::parse_method(flags.sharing, flags.exact)};
  if (flags.transport) options.transports = plan::parse_transports(*flags.transport);
  if (flags.strided) options.stride_block = plan::parse_stride(*flags.strided);
  return options;
}

plan::CollectiveRequest collective_request(const SimFlags& flags) {
  return {system_request(flags, flags.library),
          job_request(flags, flags),
          algorithm_request(flags),
          call_request(flags, flags.seed),
          sim_options(flags),
          plan::parse_jobs(flags.jobs)};
}

plan::ReplayRequest replay_request(const ReplayFlags& flags) {
  plan::ReplayRequest request{.trace = flags.trace,
                              .system = system_request(flags, flags.library),
                              .job = job_request(flags, flags),
                              .algorithms = algorithm_request(flags),
                              .rules = flags.algorithms,
                              .options = sim_options(flags),
                              .workers = plan::parse_jobs(flags.jobs),
                              .groups = flags.groups,
                              .bcast = flags.bcast,
                              .non_blocking = flags.non_blocking};
  if (flags.flops) request.flops = plan::parse_rate("--flops", *flags.flops);
  if (flags.panel_flops)
    request.panel_flops = plan::parse_rate("--panel-flops", *flags.panel_flops);
  if (flags.ranks) request.ranks = parse_count("--ranks", *flags.ranks, 1, max_ranks_in_job);
  if (flags.eager_limit)
    request.eager_limit = plan::parse_bytes("--eager-limit", *flags.eager_limit);
  if (flags.progress) request.progress = plan::parse_progress(*flags.progress, false);
  if (flags.loggops && flags.emu) throw InputError("--loggops and --emu exclude each other.");
  if (flags.loggops)
    request.backend = reading("--loggops", [&] { return sim::parse_loggops(*flags.loggops); });
  if (flags.emu) {
    EmuFlags live = flags.live;
    live.ranks_per_node = flags.ranks_per_node;
    request.backend = emu_setup(live, request.job.memory.value_or(Memory::host));
  }
  return request;
}

plan::CheckRequest check_request(const CheckFlags& flags) {
  plan::CheckRequest request{.algorithms = algorithm_request(flags),
                             .workers = plan::parse_jobs(flags.jobs)};
  if (flags.operation) request.operation = plan::parse_operation(*flags.operation);
  if (flags.ranks)
    request.ranks = plan::parse_counts("--ranks", *flags.ranks, checking::max_checked_ranks,
                                       plan::Steps::by_one);
  return request;
}

studies::LogRequest log_request(const LogFlags& flags) {
  studies::LogRequest request{system_request(flags),
                              algorithm_request(flags),
                              {},
                              plan::parse_jobs(flags.jobs),
                              plan::parse_method(flags.sharing, flags.exact)};
  std::ranges::transform(flags.logs, std::back_inserter(request.logs), logs::source_of);
  return request;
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
