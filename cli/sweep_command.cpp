#include <cstdlib>
#include <set>

#include "cli/file_registry.hpp"
#include "cli/library_flags.hpp"
#include "cli/page.hpp"
#include "cli/sweep_fingerprint.hpp"
#include "cli/sweep_rows.hpp"
#include "cli/sweep_store.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"
#include "models/system/system_file.hpp"
#include "sim/run/worker_pool.hpp"

namespace collsim::cli {
namespace {

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
  bool is_of_array = false;

  [[nodiscard]] std::string name() const { return fmt::format("{}-of-{}", index, count); }
};

std::optional<std::size_t> from_slurm(const std::string& suffix) {
  const std::string name = "SLURM_ARRAY_TASK_" + suffix;
  const char* text = std::getenv(name.c_str());
  if (text == nullptr) return std::nullopt;
  return parse_count(name, text, 0, INT32_MAX);
}

// N/N is 0/N, so that shards may count from 0 or from 1.
Shard shard_for(const SweepFlags& flags) {
  if (flags.shard) {
    const Names parts = split(*flags.shard, '/');
    if (parts.size() != 2)
      throw InputError("--shard is {}, but should be such as 3/8.", in_quotes(*flags.shard));
    if (flags.merges) throw InputError("--merge is of all shards, so it takes no --shard.");
    const int count = parse_count("--shard's N", parts[1], 1, INT32_MAX);
    return {static_cast<std::size_t>(parse_count("--shard's I", parts[0], 0, count) % count),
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
  return {(*id - first) / step % count, count, true};
}

// The tasks of an array have one command line, and must not replace each other's files.
Flag own_file(const Flag& path, const Shard& shard) {
  if (!path || !shard.is_of_array || shard.count == 1 || OutputFile::is_stream(*path)) return path;
  std::filesystem::path own = *path;
  return own.replace_extension(shard.name() + own.extension().string()).string();
}

bool has_failed(const PointResult& result) {
  return !result.rows.empty() && result.rows.front().contains("error");
}

bool has_warning(const PointResult& result) {
  return !result.rows.empty() && result.rows.front().contains("warning");
}

void run_points(const std::vector<PointResult*>& missing, const SweepStore& store, int jobs) {
  std::size_t failures = 0;
  ProgressBar bar;
  const auto keep = [&](std::size_t index, const nlohmann::json& rows) {
    const SweepPoint& point = *missing[index]->point;
    store.keep({point.fingerprint, build_id(), coordinates_in_words(point), rows});
  };
  const auto work = [&](std::size_t index, sim::Progress& progress) {
    fall_silent();
    const nlohmann::json rows = run_point(*missing[index]->point);
    keep(index, rows);
    progress = 1;
    return rows.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  const auto on_failure = [&](std::size_t index, const std::string& error) {
    if (++failures == 1) log("warning", "a point fails, and the others go on: " + error);
    missing[index]->rows = {{{"error", join(lines_of(error), " ")}}};
    keep(index, missing[index]->rows);
  };
  sim::run_in_workers({missing.size(), jobs, work,
                       [&](std::size_t index, const std::string& rows) {
                         missing[index]->rows = nlohmann::json::parse(rows);
                       },
                       [&](std::uint64_t done) {
                         bar.show(static_cast<double>(done + failures) /
                                  static_cast<double>(missing.size()));
                       },
                       on_failure});
}

std::string text_of(const std::vector<Record>& records, Format format) {
  if (format != Format::table) return format == Format::csv ? to_csv(records) : to_json(records);
  Names unused;
  for (std::size_t column = 0; !records.empty() && column < records.front().size(); ++column) {
    if (std::ranges::all_of(records,
                            [&](const Record& record) { return record[column].value == Value(); }))
      unused.push_back(records.front()[column].name);
  }
  return table_of(records, unused);
}

void write_page(Page& page, const std::vector<PointResult>& results,
                const std::vector<Record>& records) {
  std::set<Flag> systems;
  for (const PointResult& result : results) {
    const SystemFlags flags = with_library_settings(result.point->flags);
    if (systems.insert(flags.system).second)
      page.add_system(load_system(flags.system.value_or(""), flags.overrides));
  }
  page.add_table("Results", records);
  page.write("sweep");
}

std::filesystem::path state_folder(const SweepFlags& flags) {
  const std::filesystem::path folder =
      flags.state.value_or(std::filesystem::path(flags.study).stem().string() + ".sweep");
  return folder.has_filename() ? folder : folder.parent_path();
}

int list_stored(const SweepFlags& flags, Format format) {
  const std::vector<StoredPoint> stored = SweepStore(state_folder(flags), Shard().name()).read();
  if (stored.empty())
    throw InputError("{} holds no point.", in_quotes(state_folder(flags).string()));
  emit(text_of(stored_rows(stored), format));
  return 0;
}

// The shard's points, each with the rows that this build has stored for it, if any.
std::vector<PointResult> kept_results(const std::vector<SweepPoint>& points, const Shard& shard,
                                      const SweepStore& store) {
  std::unordered_map<std::uint64_t, PointResult> kept;
  std::set<std::uint64_t> of_other_builds;
  for (StoredPoint& stored : store.read()) {
    if (stored.build != build_id()) {
      of_other_builds.insert(stored.fingerprint);
    } else if (PointResult& result = kept[stored.fingerprint];
               result.rows.is_null() || has_failed(result)) {
      result.rows = std::move(stored.rows);
    }
  }
  std::vector<PointResult> results;
  for (std::size_t index = shard.index; index < points.size(); index += shard.count)
    results.push_back({&points[index], kept[points[index].fingerprint].rows});
  if (!of_other_builds.empty() &&
      std::ranges::any_of(results, [](const PointResult& each) { return each.rows.is_null(); }))
    log("note",
        fmt::format("{} from another build of collsim, whose model may differ, and so not "
                    "reused. --stored prints them.",
                    counted(of_other_builds.size(), "stored point is", "stored points are")));
  return results;
}

}  // namespace

int run_sweep(const SweepFlags& flags) {
  const Format format = parse_format(flags.format);
  if (flags.lists_stored) return list_stored(flags, format);
  const Shard shard = shard_for(flags);
  const int jobs = parse_jobs(flags.jobs, Bytes{512} << 20);
  const studies::Study study = studies::read_study(flags.study);
  const std::vector<SweepPoint> points = points_of(study);
  const SweepStore store(state_folder(flags), shard.name());
  register_output(state_folder(flags));
  register_output(store.file());
  require_kind(store.file(), FileKind::sweep_state);
  std::optional<OutputFile> output;
  if (const Flag path = own_file(flags.output, shard))
    output.emplace(*path, FileKind::sweep_results);
  Page page(own_file(flags.report, shard));
  if (!flags.merges) store.create();

  std::vector<PointResult> results = kept_results(points, shard, store);
  std::vector<PointResult*> missing;
  for (PointResult& result : results) {
    // What has failed, for want of memory perhaps, gets another try.
    if (result.rows.is_null() || (has_failed(result) && !flags.merges)) missing.push_back(&result);
  }
  log("note",
      fmt::format(
          "the study has {}{}; {} kept from before.", counted(points.size(), "point"),
          shard.count == 1 ? "" : fmt::format(", and this shard {} of them", results.size()),
          results.size() - missing.size()));
  if (flags.merges && !missing.empty())
    throw RunError("{} not kept. Without --merge, they are run here.",
                   counted(missing.size(), "point is", "points are"));
  run_points(missing, store, jobs);
  const auto failures = std::ranges::count_if(results, has_failed);
  if (const auto warned = std::ranges::count_if(results, has_warning); warned > 0)
    log("note", fmt::format("see the column `warning` for {}.",
                            counted(static_cast<std::size_t>(warned), "point")));

  const std::vector<Record> records = tidy_rows(study, results, shard.count == 1);
  if (output) output->replace_with(text_of(records, format));
  if (!output) emit(text_of(records, format));
  if (page.is_wanted()) write_page(page, results, records);
  if (failures > 0)
    throw RunError("{} of {} failed; the column `error` says why.", failures,
                   counted(results.size(), "point"));
  return 0;
}

}  // namespace collsim::cli
