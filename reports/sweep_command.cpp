#include <set>
#include "reports/commands.hpp"
#include "reports/file_registry.hpp"
#include "reports/page.hpp"
#include "reports/table.hpp"
#include "sim/plan/request_text.hpp"
#include "sim/plan/system_setup.hpp"

namespace collsim::reports {
namespace {

using studies::Shard;

std::string text_of(const std::vector<Record>& records, Format format) {
  if (format != Format::table) return format == Format::csv ? to_csv(records) : to_json(records);
  if (records.empty()) return {};
  const auto rate = std::ranges::find(records.front(), "tokens_per_s", &Field::name);
  const bool trains = rate->value != Value() && records.size() > 1;
  // Layouts take many columns, so their table also leaves out what all rows have in common.
  Names unused = trains ? Names{"messages", "payload_bytes"} : Names{};
  for (std::size_t column = 0; column < records.front().size(); ++column) {
    const Value common = trains ? records.front()[column].value : Value();
    if (std::ranges::all_of(records,
                            [&](const Record& record) { return record[column].value == common; }))
      unused.push_back(records.front()[column].name);
  }
  return table_of(records, unused, trains ? TimeUnit::seconds : TimeUnit::microseconds);
}

void write_page(Page& page, const studies::SweepPlan& planned, const Output& output) {
  const Shard& shard = planned.request.shard;
  std::set<std::string> systems;
  for (std::size_t index = shard.index; index < planned.points.size(); index += shard.count) {
    const plan::SystemRequest& system = planned.points[index].request.system;
    if (systems.insert(system.name).second) page.add_system(plan::system_for(system));
  }
  page.add_table("Results", output.rows());
  page.write("sweep", output);
}

}  // namespace

Shard parse_shard(std::string_view text, bool merges) {
  const Names parts = split(text, '/');
  if (parts.size() != 2)
    throw InputError("--shard is {}, but should be such as 3/8.", in_quotes(text));
  if (merges) throw InputError("--merge is of all shards, so it takes no --shard.");
  const int count = plan::parse_count("--shard's N", parts[1], 1, INT32_MAX);
  return {static_cast<std::size_t>(plan::parse_count("--shard's I", parts[0], 0, count) % count),
          static_cast<std::size_t>(count)};
}

std::filesystem::path state_folder(const std::string& study, const OptionalPath& state) {
  const std::filesystem::path folder =
      state.value_or(std::filesystem::path(study).stem().string() + ".sweep");
  return folder.has_filename() ? folder : folder.parent_path();
}

void list_stored_points(const std::filesystem::path& state, Output& output) {
  output.set_rows(studies::stored_results(state));
  output.write(text_of(output.rows(), Format::table));
}

void run_sweep(const studies::SweepRequest& request, const SweepFiles& files, Output& output) {
  const studies::SweepPlan planned(request, output.diagnostics());
  register_output(request.state);
  register_output(planned.store.file());
  require_kind(planned.store.file(), FileKind::sweep_state);
  const auto file = output_file_if(files.results, FileKind::sweep_results);
  Page page(files.report);

  const studies::SweepResults results = studies::sweep(planned, output.diagnostics());
  if (file) file->replace_with(text_of(results.rows, files.format));
  output.set_rows(results.rows);
  if (output.wants_text()) output.write(text_of(results.rows, Format::table));
  if (page.is_wanted()) write_page(page, planned, output);
  if (results.failures > 0)
    throw RunError("{} of {} failed; the column `error` says why.", results.failures,
                   counted(results.points, "point"));
}

}  // namespace collsim::reports
