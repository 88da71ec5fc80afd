#include "cli/emu_row.hpp"
#include "cli/output_file.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "models/base/errors.hpp"
#include "sim/plan/emulation.hpp"
#include "sim/plan/emulation_suite.hpp"

namespace collsim::cli {
namespace {

// The files of the folder. An earlier run cost time on a cluster, so none is replaced.
struct MeasuredFolder {
  explicit MeasuredFolder(const std::filesystem::path& folder)
      : measurements(created(folder) / plan::cluster_files::measurements, FileKind::unwritten),
        node(folder / plan::cluster_files::node, FileKind::unwritten),
        base(folder / plan::cluster_files::base, FileKind::unwritten) {}

  static std::filesystem::path created(const std::filesystem::path& folder) {
    std::error_code error;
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
  const auto cluster = plan::open_emulated_cluster(system_request(flags), Memory::host, terminal());
  const emu::Setup setup = plan::suite_setup(emu_setup(flags, Memory::host), cluster->system());
  TimeReport report({Format::table, setup.timing, "Median", {}, {}});
  std::optional<MeasuredFolder> folder;
  emu::JobInfo job;
  std::string node_xml;

  const auto list_cases = [&](const emu::JobInfo& started) {
    std::vector<emu::BenchmarkCase> cases = plan::calibration_suite(started);
    if (started.rank != 0) return cases;
    job = started;
    folder.emplace(path);
    node_xml = plan::node_xml_of(job);
    plan::warn_of_launch(job, terminal());
    for (const emu::BenchmarkCase& each : cases) report.make_room_for(each.variant);
    return cases;
  };
  const auto add_row = [&](const emu::BenchmarkCase& call, const emu::Measurement& measurement) {
    report.add(emu_row(job, call, measurement), 0);
  };
  const auto finish = [&] {
    if (!folder) return;
    folder->measurements.replace_with(to_csv(report.records()));
    folder->node.replace_with(node_xml);
    folder->base.replace_with(
        plan::base_yaml_of(job, cluster->system(), path / plan::cluster_files::base));
    log("note", fmt::format("wrote {}. Next, run `collsim validate` on that folder.",
                            in_quotes(path.string())));
  };
  emu::emulate(setup, {list_cases, add_row, finish});
  return 0;
}

}  // namespace collsim::cli
