#include "cli/commands.hpp"
#include "cli/emu_row.hpp"
#include "cli/printer.hpp"
#include "cli/requests.hpp"
#include "reports/page.hpp"
#include "reports/timeline.hpp"
#include "sim/plan/emulation.hpp"

namespace collsim::cli {
namespace {

void write_page(reports::Page& page, const plan::EmuPlan& planned, const Printer& printer) {
  constexpr Bytes largest_in_steps = Bytes{64} << 20;
  std::vector<std::string> names;
  names.reserve(planned.items.size());
  for (const auto& [call, rivals] : planned.items) {
    names.push_back(
        planned.is_provider_offload(call.variant) || call.job.bytes() > largest_in_steps
            ? ""
            : fmt::format("{} {}", name_of(call.job.operation), call.variant.algorithm->name));
  }
  const std::vector<bool> chosen = reports::choose_details(names);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const drivers::Selection& call = planned.items[index].selection;
    const std::string steps =
        chosen[index] ? reports::picture_steps(call.variant, call.job, planned.job.layout) : "";
    if (!steps.empty())
      page.add_detail({.title = reports::title_of(call.variant, call.job), .steps = steps});
  }
  page.add_system(planned.cluster->system());
  page.add_table("Results", printer.rows());
  page.write("emu", printer);
}

}  // namespace

int run_emu(const EmuFlags& flags) {
  Printer printer(reports::parse_format(flags.format));
  const Memory memory = plan::parse_memory(flags.memory.value_or("host"));
  plan::EmuRequest request{system_request(flags, flags.library), algorithm_request(flags),
                           call_request(flags, flags.seed), memory, emu_setup(flags, memory)};
  request.setup.traces_actions = flags.timeline.has_value();
  plan::EmuPlan planned = plan::plan_emulation(request, printer.diagnostics());
  reports::Page page(flags.report);
  reports::Timeline timeline(flags.timeline);

  reports::TimeReport report(
      {planned.setup.timing, "Median", planned.matrix->library_name(), planned.setup.overlap},
      printer);
  const auto add_row = [&](std::size_t index, const emu::Measurement& measurement) {
    if (index == 0) {
      for (const auto& item : planned.items) report.make_room_for(item.selection.variant);
    }
    const auto& [call, rivals] = planned.items[index];
    report.add(emu_row(planned.job, {call.variant, call.job}, measurement), rivals);
    timeline.add(reports::title_of(call.variant, call.job), call.job.ranks(), measurement.actions);
  };
  const auto finish = [&] {
    clear_progress();
    report.finish();
    timeline.write();
    if (page.is_wanted()) write_page(page, planned, printer);
  };
  plan::emulate(planned, add_row, finish, printer.diagnostics());
  return 0;
}

}  // namespace collsim::cli
