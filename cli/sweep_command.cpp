#include <cstdlib>
#include <set>
#include "cli/file_registry.hpp"
#include "cli/page.hpp"
#include "cli/requests.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/plan/system_setup.hpp"
#include "sim/studies/sweep.hpp"

namespace collsim::cli {
namespace {

using studies::Shard;

std::optional<std::size_t> from_slurm(const std::string& suffix) {
  const std::string name = "SLURM_ARRAY_TASK_" + suffix;
  const char* text = std::getenv(name.c_str());
  if (text == nullptr) return std::nullopt;
  return plan::parse_count(name, text, 0, INT32_MAX);
}

// N/N is 0/N, so that shards may count from 0 or from 1.
Shard shard_for(const SweepFlags& flags) {
  if (flags.shard) {
    const Names parts = split(*flags.shard, '/');
    if (parts.size() != 2)
      throw InputError("--shard is {}, but should be such as 3/8.", in_quotes(*flags.shard));
    if (flags.merges) throw InputError("--merge is of all shards, so it takes no --shard.");
    const int count = plan::parse_count("--shard's N", parts[1], 1, INT32_MAX);
    return {static_cast<std::size_t>(plan::parse_count("--shard's I", parts[0], 0, count) % count),
            static_cast<std::size_t>(count)};
  }
  const std::optional<std::size_t> id = from_slurm("ID");
  if (!id || flags.merges) return {};
  const std::size_t count = from_slurm("COUNT").value_or(0);
  const std::size_t step = std::max<std::size_t>(from_slurm("STEP").value_or(1), 1);
  const std::size_t first = from_slurm("MIN").value_or(0);
  const std::size_t last = from_slurm("MAX").value_or(first + (count - 1) * step);
  if (count == 0 || last - first != (count - 1) * step)
    throw InputError(
        "this job array's tasks are not evenly spaced, or their count is unset, so give --shard "
        "I/N.");
  return {(*id - first) / step % count, count};
}

// The tasks of a Slurm job array have one command line, and must not replace each other's files.
Flag own_file(const Flag& path, const SweepFlags& flags, const Shard& shard) {
  if (!path || flags.shard || shard.count == 1 || OutputFile::is_stream(*path)) return path;
  std::filesystem::path own = *path;
  return own.replace_extension(shard.name() + own.extension().string()).string();
}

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

void write_page(Page& page, const studies::SweepPlan& planned, const std::vector<Record>& records) {
  const Shard& shard = planned.request.shard;
  std::set<std::string> systems;
  for (std::size_t index = shard.index; index < planned.points.size(); index += shard.count) {
    const plan::SystemRequest& system = planned.points[index].request.system;
    if (systems.insert(system.name).second) page.add_system(plan::system_for(system));
  }
  page.add_table("Results", records);
  page.write("sweep");
}

std::filesystem::path state_folder(const SweepFlags& flags) {
  const std::filesystem::path folder =
      flags.state.value_or(std::filesystem::path(flags.study).stem().string() + ".sweep");
  return folder.has_filename() ? folder : folder.parent_path();
}

}  // namespace

int run_sweep(const SweepFlags& flags) {
  const Format format = parse_format(flags.format);
  if (flags.lists_stored) {
    emit(text_of(studies::stored_results(state_folder(flags)), format));
    return 0;
  }
  const Shard shard = shard_for(flags);
  const studies::SweepPlan planned(
      {flags.study, state_folder(flags), shard, flags.merges, parse_jobs(flags.jobs), flags.exact},
      terminal());
  register_output(state_folder(flags));
  register_output(planned.store.file());
  require_kind(planned.store.file(), FileKind::sweep_state);
  std::optional<OutputFile> output;
  if (const Flag path = own_file(flags.output, flags, shard))
    output.emplace(*path, FileKind::sweep_results);
  Page page(own_file(flags.report, flags, shard));

  const studies::SweepResults results = studies::sweep(planned, terminal());
  if (output) output->replace_with(text_of(results.rows, format));
  if (!output) emit(text_of(results.rows, format));
  if (page.is_wanted()) write_page(page, planned, results.rows);
  if (results.failures > 0)
    throw RunError("{} of {} failed; the column `error` says why.", results.failures,
                   counted(results.points, "point"));
  return 0;
}

}  // namespace collsim::cli
