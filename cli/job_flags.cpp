#include "cli/job_flags.hpp"

#include <algorithm>

#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace collsim::cli {

namespace {

bool has_algorithm(const Registry& registry, Operation operation, std::string_view wanted) {
  const std::string name = lowercase(wanted.substr(0, wanted.find(':')));
  return name == "auto" || name == "all" ||
         std::ranges::count(registry.algorithms(operation), name, &Algorithm::name) > 0;
}

}  // namespace

Workload::Workload(const JobFlags& flags)
    : sizes_(parse_sizes("--size", flags.size)),
      algorithm_(flags.algorithm),
      takes_all_(flags.operation == "all"),
      timing_(parse_choice<Timing>("--timing", flags.timing, timing_names(), "a timing")) {
  for (const std::string_view name : takes_all_ ? operation_names() : split(flags.operation, ',')) {
    operations_.push_back(
        parse_choice<Operation>("the operation", name, operation_names(), "one that collsim has"));
  }
  job_.datatype = parse_datatype(flags.datatype);
  job_.op = parse_choice<Op>("--op", flags.op, op_names(), "a reduction");
  job_.root = parse_count("--root", flags.root, 0, most_ranks_in_job - 1);
  job_.in_place = flags.in_place;
  if (!job_.in_place) return;
  const auto lacks_it = [](Operation operation) { return !traits_of(operation).has_in_place; };
  if (takes_all_) std::erase_if(operations_, lacks_it);
  if (const auto odd = std::ranges::find_if(operations_, lacks_it); odd != operations_.end()) {
    throw InputError("--in-place does not apply to {}.", name_of(*odd));
  }
}

std::vector<Workload::Item> Workload::items(const Registry& registry, const Layout& layout,
                                            Memory memory,
                                            const detail::MachineSummary& machine) const {
  if (job_.root >= layout.ranks()) {
    throw InputError("--root is {}, but the job's ranks run from 0 to {}.", job_.root,
                     layout.ranks() - 1);
  }
  Job job = job_;
  job.nodes = layout.nodes;
  job.ranks_per_node = layout.ranks_per_node;
  job.memory = memory;
  job.offloads = machine.offloads;
  std::vector<Item> items;
  for (const Operation operation : operations_) {
    if (takes_all_ && !has_algorithm(registry, operation, algorithm_)) continue;
    job.operation = operation;
    for (const Bytes size : operation == Operation::barrier ? std::vector<Bytes>{0} : sizes_) {
      job.count = count_for(job, size);
      for (const Variant& variant : select(registry, algorithm_, job, machine))
        items.push_back({variant, job});
    }
  }
  if (items.empty())
    throw InputError("--algorithm is {}, which no operation has.", in_quotes(algorithm_));
  return items;
}

void Workload::warn_if_pointless(int ranks) const {
  for (const Operation operation : operations_) {
    if (ranks > 1 || traits_of(operation).transfers == 1) continue;
    tell("warning",
         fmt::format("{} has only one rank, which talks to itself.", name_of(operation)));
  }
}

Memory parse_memory(const Flag& flag, Memory usual) {
  return flag ? parse_choice<Memory>("--memory", *flag, memory_names(), "a memory") : usual;
}

}  // namespace collsim::cli
