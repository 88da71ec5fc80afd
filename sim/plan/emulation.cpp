#include "sim/plan/emulation.hpp"

#include "algorithms/check/check.hpp"
#include "models/base/errors.hpp"
#include "models/machine/adapter_params.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/point/summary.hpp"
#include "sim/run/simulation.hpp"

namespace collsim::plan {
namespace {

// Chooses for "auto" as `sim` would. The formulas alone decide where no system describes the job:
// on uneven nodes, or with ranks that share a GPU.
void choose_by_simulating(EmuPlan& plan, const Layout& layout,
                          const detail::MachineSummary& summary) {
  const Cluster& cluster = *plan.cluster;
  if (layout.map ||
      (plan.memory == Memory::gpu && layout.ranks_per_node > cluster.max_ranks_on_gpus()))
    return;
  const Machine machine(cluster, {layout.nodes, layout.ranks_per_node});
  const sim::RunOptions options{.timing = plan.setup.timing, .overlap = plan.setup.overlap};
  // Every rank makes the trials, and must be done well before the others time out.
  double messages_left = 5e6;
  for (auto& [selection, rivals] : plan.items) {
    double messages = 0;
    for (const Variant& variant : selection.shortlist)
      messages +=
          estimate(variant, selection.job, summary).value_or(Cost{}).messages * options.calls();
    if (selection.shortlist.empty() || messages > messages_left) continue;
    messages_left -= messages;
    selection.variant =
        sim::with_choice_made(plan.matrix->selector().point_for(selection, machine, layout.cyclic,
                                                                options, std::nullopt))
            .variant;
  }
}

}  // namespace

std::shared_ptr<const Cluster> open_emulated_cluster(SystemRequest request, Memory memory,
                                                     const Diagnostics& diagnostics) {
  if (request.name.empty()) request.name = memory == Memory::gpu ? "dgx-h100" : "hdr-cpu";
  return open_cluster(request, diagnostics);
}

void warn_of_launch(const emu::JobInfo& job, const Diagnostics& diagnostics) {
  for (const std::string& warning : job.warnings) diagnostics.warn(warning);
}

EmuPlan plan_emulation(const EmuRequest& request, const Diagnostics& diagnostics) {
  const auto cluster = open_emulated_cluster(request.system, request.memory, diagnostics);
  EmuPlan plan{cluster,
               std::make_shared<JobMatrix>(request.calls, request.algorithms,
                                           library_for(request.system, cluster->system())),
               request.memory, request.setup};
  plan.setup.stripes = cluster->system().get(param::stripes);
  plan.setup.timing = plan.matrix->timing();
  plan.setup.overlap = plan.matrix->overlap(Memory::host);
  if (plan.setup.overlap.progress == ProgressMode::adapter)
    throw InputError("--progress adapter needs CORE-Direct, which only `sim` offers.");
  return plan;
}

void emulate(EmuPlan& plan,
             const std::function<void(std::size_t item, const emu::Measurement&)>& on_measurement,
             const std::function<void()>& on_finish, const Diagnostics& diagnostics) {
  const auto list_cases = [&](const emu::JobInfo& job) {
    plan.job = job;
    // Every rank makes the same plan, but only rank 0 checks it and warns.
    const Diagnostics own = job.rank == 0 ? diagnostics : Diagnostics{};
    for (const Algorithm& algorithm : job.offloads) plan.matrix->add_algorithm(algorithm);
    const detail::MachineSummary summary =
        sim::emulated_summary(*plan.cluster, job.layout, plan.memory);
    plan.items = plan.matrix->items(job.layout, plan.memory, summary, own);
    choose_by_simulating(plan, job.layout, summary);
    std::vector<emu::BenchmarkCase> cases;
    for (const auto& [selection, rivals] : plan.items) {
      const Variant& variant = selection.variant;
      cases.push_back({variant, selection.job});
      if (plan.is_provider_offload(variant) && plan.setup.overlap.in_flight > 1)
        throw InputError("{} takes one call at a time, so not --in-flight.", variant.title());
      if (job.rank == 0 && !plan.is_provider_offload(variant) &&
          plan.matrix->catalogue().needs_check(variant))
        checking::verify(variant, selection.job, job.layout);
    }
    warn_of_launch(job, own);
    plan.matrix->warn_of_operations(job.layout.ranks(), own);
    return cases;
  };
  std::size_t measured = 0;
  const auto on_case = [&](const emu::BenchmarkCase& /*measured_case*/,
                           const emu::Measurement& measurement) {
    on_measurement(measured++, measurement);
    diagnostics.progress(static_cast<double>(measured) / static_cast<double>(plan.items.size()));
  };
  emu::emulate(plan.setup, {list_cases, on_case, on_finish});
}

}  // namespace collsim::plan
