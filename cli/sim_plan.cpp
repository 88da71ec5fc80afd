#include "cli/sim_plan.hpp"

#include "algorithms/check/check.hpp"
#include "cli/placement_flags.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/fabric/params.hpp"
#include "models/machine/disturbance_params.hpp"

#include "sim/point/rank_map.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/message_count.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {
namespace {

constexpr std::size_t max_points = 100'000;
constexpr double many_messages = 1e9;
constexpr double max_messages = 1e12;

std::vector<Transport> transports_for(const SimFlags& flags, const System& system) {
  if (!flags.transport) return {default_transport(system)};
  std::vector<Transport> transports;
  for (const std::string_view name : split(*flags.transport, ',')) {
    transports.push_back(
        parse_choice<Transport>("--transport", name, transport_names(), "a transport"));
  }
  return transports;
}

Bytes stride_block_for(const SimFlags& flags, Memory memory) {
  if (!flags.strided) return 0;
  const Bytes block =
      reading("--strided", [&] { return parse_size(*flags.strided, BareNumber::is_bytes); });
  if (block == 0) throw InputError("--strided is 0, but a block has at least one byte.");
  if (memory == Memory::gpu) throw InputError("--strided needs --memory host.");
  return block;
}

void warn_of_pxn(const sim::Point& point, const Cluster& cluster) {
  const System& system = cluster.system();
  if (point.job.operation == Operation::alltoall && point.job.nodes > 1 &&
      point.job.ranks_per_node > 1 && !cluster.imported() && system.get(param::rail_optimized) &&
      system.get(param::uplinks_per_leaf) < system.get(param::hosts_per_leaf)) {
    log("warning",
        "NCCL's PXN, which is not modelled, keeps an alltoall on its rails, so the taper may cost "
        "less than predicted.");
  }
}

}  // namespace

sim::Solver parse_solver(std::string_view text) {
  return parse_choice<sim::Solver>("--sharing", text, {"fast", "simgrid", "batched"},
                                   "a sharing model");
}

void tell_if_long(double messages) {
  if (messages > max_messages)
    throw InputError("the request passes the limit of {:.0e} messages.", max_messages);
  if (messages > many_messages)
    log("note",
        fmt::format("this simulates {:.2g} messages, at a few million a second on each core.",
                    messages));
}

void vet_plugins(const Catalogue& catalogue, const std::vector<sim::Point>& points, int jobs) {
  std::vector<const sim::Point*> foreign;
  for (const sim::Point& point : points) {
    if (catalogue.is_foreign(point.variant)) foreign.push_back(&point);
  }
  if (foreign.empty()) return;
  const auto work = [&](std::size_t index, sim::Progress& /*progress*/) {
    const sim::Point& point = *foreign[index];
    checking::verify(point.variant, point.job, sim::RankMap(point).layout());
    return std::string("passed");
  };
  sim::run_in_workers({foreign.size(),
                       jobs,
                       work,
                       [](std::size_t, const std::string&) {},
                       {},
                       {},
                       [&](std::size_t index) { return foreign[index]->variant.title(); }});
}

SimPlan::SimPlan(const SimFlags& flags, const JobMatrix& workload, const Cluster& cluster)
    : transports_(transports_for(flags, cluster.system())) {
  const std::vector<PlacedJob> jobs = place_jobs(flags, flags, cluster);
  if (jobs.size() * workload.sizes() * transports_.size() > max_points) {
    throw InputError("--nodes, --size and --transport make more than the limit of {} points.",
                     max_points);
  }
  sim::Point point;
  point.timing = workload.timing();
  point.solver = parse_solver(flags.sharing);
  point.job.memory = memory_for(flags, cluster, jobs.front().shape.ranks_per_node);
  point.overlap = parse_overlap(flags, point.job.memory);
  if (point.overlap.progress == ProgressMode::adapter &&
      !sim::offloads_of(cluster).test(static_cast<std::size_t>(Offload::core_direct)))
    throw InputError("--progress adapter needs CORE-Direct, and nic.core_direct.enabled is false.");
  point.is_cold = flags.cold;
  point.stride_block = stride_block_for(flags, point.job.memory);
  for (const auto& [shape, layout] : jobs) {
    point.machine = &machines_.emplace_back(cluster, shape);
    point.cyclic = layout.cyclic;
    add(workload, layout, point, flags.transport.has_value());
  }
  warn_of_flags(flags);
  if (workload.library_name() == "nccl") warn_of_pxn(points_.back(), cluster);
}

void SimPlan::add(const JobMatrix& workload, const Layout& layout, sim::Point point,
                  bool names_transport) {
  const System& system = point.machine->cluster().system();
  const detail::MachineSummary summary =
      sim::summarize(*point.machine, point.job.memory, point.cyclic);
  if (machines_.size() == 1) workload.warn(layout.ranks());
  const Transport usual = names_transport
                              ? Transport::rc
                              : sim::default_transport(system, workload.library(), layout.ranks());
  // So that a bad one is refused before anything runs.
  read_rank_speeds(system, layout.ranks());
  read_rank_delays(system, layout.ranks());
  for (const auto& [variant, job, rivals] : workload.items(layout, point.job.memory, summary)) {
    point.variant = variant;
    point.job = job;
    if (const auto& library = workload.library())
      point.library_traits = library_traits_of(*library, variant, job);
    memory_per_point_ = std::max(memory_per_point_, sim::memory_needed(point));
    const double messages =
        estimate(variant, job, summary).value_or(Cost{}).messages * point.calls();
    for (const Transport transport : transports_) {
      point.transport = transport_for(system, names_transport ? transport : usual, job.ranks());
      points_.push_back(point);
      messages_of_points_.push_back(messages);
      messages_ += messages;
    }
    rivals_.push_back(rivals * transports_.size());
    rivals_.resize(points_.size());
    if (messages_ > max_messages) {
      throw InputError("with {} on {} ranks, the request passes the limit of {:.0e} messages.",
                       variant.title(), job.ranks(), max_messages);
    }
  }
}

void SimPlan::count_messages(int jobs) {
  std::vector<std::size_t> uncounted;
  for (std::size_t index = 0; index < points_.size(); ++index) {
    if (!has_estimate(points_[index].variant)) uncounted.push_back(index);
  }
  const auto work = [&](std::size_t at, sim::Progress& /*progress*/) {
    const sim::Point& point = points_[uncounted[at]];
    return std::to_string(sim::count_messages(point) * point.calls());
  };
  const auto keep = [&](std::size_t at, const std::string& messages) {
    messages_ += messages_of_points_[uncounted[at]] = std::stod(messages);
  };
  if (!uncounted.empty()) sim::run_in_workers({uncounted.size(), jobs, work, keep, {}});
}

void SimPlan::warn_of_idle_settings(Time longest) const {
  warn_of_unread_keys(machines_.front().cluster());
  const std::vector<CableFault>& faults = points_.back().machine->later_faults();
  if (!faults.empty() && faults.back().time >= longest) {
    log("warning",
        fmt::format("the fault at {:g} us has no effect, as the longest run ends at {:g} us.",
                    to_seconds(faults.back().time) * 1e6, to_seconds(longest) * 1e6));
  }
}

void SimPlan::warn_of_flags(const SimFlags& flags) const {
  const auto needs = [&](Offload engine) {
    return std::ranges::any_of(points_, [&](const sim::Point& point) {
      return point.variant.involves(
          [&](const Algorithm& algorithm) { return algorithm.needs == engine; });
    });
  };
  const sim::Point& first = points_.front();
  const auto uses_fabric = [on_gpu = first.job.memory == Memory::gpu &&
                                     !first.library_traits.is_mpi](const Machine& machine) {
    return std::ranges::any_of(machine.nodes(), [&](NodeId node) {
      return machine.locality({machine.nodes().front(), 0, on_gpu}, {node, 0, on_gpu}) ==
             PeerLocality::other_node;
    });
  };
  if (flags.transport && std::ranges::none_of(machines_, uses_fabric) &&
      !needs(Offload::core_direct) && first.overlap.progress != ProgressMode::adapter)
    log("warning", "--transport has no effect, as the job fits in one node or NVLink domain.");
  if (flags.cold && first.timing == Timing::queued) {
    log("warning",
        fmt::format("only the first of the {} queued calls is cold; the time is their mean.",
                    first.calls()));
  }
  if ((needs(Offload::sharp) || needs(Offload::multicast)) &&
      (flags.cold || first.machine->cluster().system().get(param::jitter) > Time{})) {
    log("warning",
        "SHARP and multicast are charged no set-up, registration or jitter, which flatters them.");
  }
}

}  // namespace collsim::cli
