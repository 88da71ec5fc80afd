#include "cli/job_array.hpp"

#include <cstdlib>

#include "reports/output_file.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::cli {
namespace {

std::optional<std::size_t> from_slurm(const std::string& suffix) {
  const std::string name = "SLURM_ARRAY_TASK_" + suffix;
  const char* text = std::getenv(name.c_str());
  if (text == nullptr) return std::nullopt;
  return plan::parse_count(name, text, 0, INT32_MAX);
}

}  // namespace

studies::Shard shard_of_this_task() {
  const std::optional<std::size_t> id = from_slurm("ID");
  if (!id) return {};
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

Flag file_of_this_task(const Flag& path, const studies::Shard& shard) {
  if (!path || shard.count == 1 || reports::OutputFile::is_stream(*path)) return path;
  std::filesystem::path own = *path;
  return own.replace_extension(shard.name() + own.extension().string()).string();
}

}  // namespace collsim::cli
