#include "cli/commands.hpp"
#include "cli/emu_row.hpp"
#include "cli/printer.hpp"
#include "cli/requests.hpp"
#include "models/base/errors.hpp"
#include "models/system/presets.hpp"
#include "reports/output_file.hpp"
#include "sim/plan/emulation.hpp"
#include "sim/plan/emulation_suite.hpp"

namespace collsim::cli {
namespace {

using reports::FileKind;
using reports::OutputFile;

// The files of the folder. An earlier run cost time on a cluster, so none is replaced.
struct MeasuredFolder {
  explicit MeasuredFolder(const std::filesystem::path& folder)
      : measurements(created(folder) / plan::cluster_files::measurements, FileKind::unwritten),
        node(folder / plan::cluster_files::node, FileKind::unwritten),
        base(folder / plan::cluster_files::base, FileKind::unwritten) {}

  static std::filesystem::path created(const std::filesystem::path& folder) {
    std::error_code error;
    if (std::filesystem::exists(folder / plan::cluster_files::measurements, error))
      throw InputError("{} already holds measurements.\n  Name a new folder.",
                       in_quotes(folder.string()));
    std::filesystem::create_directories(folder, error);
    if (error)
      throw InputError("cannot make the folder {}: {}.", in_quotes(folder.string()),
                       error.message());
    return folder;
  }

  OutputFile measurements;
  OutputFile node;
  OutputFile base;
};

}  // namespace

int run_measure(const MeasureFlags& flags) {
  const std::filesystem::path path = flags.output.value_or("");
  if (flags.system && std::ranges::count(presets(), *flags.system, &Preset::name) == 0) {
    throw InputError(
        "--system is {}, but must be a preset, so that the folder works anywhere.\n  Add your own "
        "keys with --set, or to the folder's base.yaml afterwards.",
        in_quotes(*flags.system));
  }
  const auto cluster = plan::open_emulated_cluster(system_request(flags), Memory::host, terminal());
  const emu::Setup setup = plan::suite_setup(emu_setup(flags, Memory::host), cluster->system());
  Printer printer(reports::Format::table);
  reports::TimeReport report({setup.timing, "Median", {}, {}}, printer);
  std::optional<MeasuredFolder> folder;
  emu::JobInfo job;

  const auto list_cases = [&](const emu::JobInfo& started) {
    std::vector<emu::BenchmarkCase> cases = plan::calibration_suite(started);
    if (started.rank != 0) return cases;
    job = started;
    if (job.layout.nodes == 1)
      job.warnings.emplace_back("the job has one node, so the network is not measured.");
    folder.emplace(path);
    plan::warn_of_launch(job, terminal());
    for (const emu::BenchmarkCase& each : cases) report.make_room_for(each.variant);
    return cases;
  };
  const auto add_row = [&](const emu::BenchmarkCase& call, const emu::Measurement& measurement) {
    report.add(emu_row(job, call, measurement), 0);
    if (!folder) return;
    // The folder is complete after every row, as the job may be cut short.
    if (printer.rows().size() == 1) {
      folder->node.replace_with(plan::node_xml_of(job));
      folder->base.replace_with(
          plan::base_yaml_of(job, cluster->system(), path / plan::cluster_files::base));
    }
    folder->measurements.replace_with(reports::to_csv(printer.rows()));
  };
  const auto finish = [&] {
    log("note", fmt::format("wrote {}. Next, run `collsim validate` on that folder.",
                            in_quotes(path.string())));
  };
  emu::emulate(setup, {list_cases, add_row, finish});
  return 0;
}

}  // namespace collsim::cli
