#include "cli/emu_flags.hpp"

#include "cli/job_flags.hpp"
#include "cli/system_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "sim/point/summary.hpp"

namespace collsim::cli {

emu::Setup setup_from(const EmuFlags& flags, Memory memory, Timing timing) {
  emu::Setup setup;
  if (flags.ranks) setup.ranks = parse_count("--ranks", *flags.ranks, 1, max_ranks_in_job);
  if (flags.namespace_prefix) setup.ranks_per_node = 1;
  if (flags.ranks_per_node)
    setup.ranks_per_node =
        parse_count("--ranks-per-node", *flags.ranks_per_node, 1, emu::Setup::max_local_ranks);
  setup.namespace_prefix = flags.namespace_prefix.value_or("");
  setup.provider = flags.provider.value_or("");
  setup.interface = flags.interface.value_or("");
  if (memory == Memory::gpu) setup.open_device = emu::open_cuda;
  setup.always_stage =
      parse_choice<int>("--gpu-path", flags.gpu_path, {"auto", "staged"}, "a path") == 1;
  if (setup.always_stage && memory != Memory::gpu)
    throw InputError("--gpu-path needs --memory gpu.");
  setup.timing = timing;
  setup.overlap = parse_overlap(flags, Memory::host);
  if (setup.overlap.progress == ProgressMode::adapter)
    throw InputError("--progress adapter needs CORE-Direct, which only `sim` offers.");
  setup.warmups = parse_count("--warmup", flags.warmup, 0, emu::Setup::max_repeats);
  if (flags.repeats)
    setup.repeats = parse_count("--repeats", *flags.repeats, 1, emu::Setup::max_repeats);
  setup.timeout = std::chrono::seconds(parse_count("--timeout", flags.timeout, 1, 86'400));
  return setup;
}

Cluster cluster_for(SystemFlags flags, Memory memory) {
  if (!flags.system) flags.system = memory == Memory::gpu ? "dgx-h100" : "hdr-cpu";
  return open_cluster(flags);
}

detail::MachineSummary summary_for(const Cluster& cluster, const Layout& layout, Memory memory) {
  const Machine machine(cluster, {layout.nodes, layout.ranks_per_node});
  // Real ranks may share a GPU, which no system describes.
  detail::MachineSummary summary = sim::summarize(
      machine, layout.ranks_per_node <= cluster.max_ranks_on_gpus() ? memory : Memory::host,
      layout.cyclic);
  summary.offloads.reset();
  return summary;
}

void warn_about(const emu::JobInfo& site) {
  if (site.cores_are_short)
    log("warning", "there are more ranks than cores, so times include waiting for one.");
}

}  // namespace collsim::cli
