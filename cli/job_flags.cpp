#include "cli/job_flags.hpp"

#include <algorithm>
#include <set>

#include "cli/library_flags.hpp"
#include "cli/terminal.hpp"
#include "cli/values.hpp"

namespace collsim::cli {

JobMatrix::JobMatrix(const JobFlags& flags, const System& system)
    : sizes_(flags.counts && !flags.size
                 ? std::vector<Bytes>{0}
                 : parse_sizes("--size", flags.size.value_or(flags.default_size))),
      scales_counts_(flags.size.has_value()),
      catalogue_(flags),
      library_(library_for(flags, system)),
      rival_(flags.rival),
      takes_all_(lowercase(flags.operation) == "all"),
      timing_(parse_choice<Timing>("--timing",
                                   flags.timing.value_or(flags.overlap ? "mean" : "slowest"),
                                   timing_names(), "a timing")) {
  catalogue_.wanted = catalogue_.respelled(catalogue_.wanted, library_);
  if (rival_) rival_ = catalogue_.respelled(*rival_, library_);
  for (const std::string_view name : takes_all_ ? operation_names() : split(flags.operation, ',')) {
    operations_.push_back(
        parse_choice<Operation>("the operation", name, operation_names(), "one that collsim has"));
    if (!takes_all_) catalogue_.require_operation(operations_.back());
  }
  job_.datatype = parse_datatype(flags.datatype);
  job_.op = parse_choice<Op>("--op", flags.op, op_names(), "a reduction");
  job_.root = parse_count("--root", flags.root, 0, max_ranks_in_job - 1);
  job_.in_place = flags.in_place;
  if (flags.in_place)
    keep_operations([](Operation operation) { return traits_of(operation).has_in_place; },
                    "--in-place");
  const bool is_non_blocking = flags.overlap || parse_overlap(flags, Memory::host).in_flight > 1;
  if (library_) library_->non_blocking = is_non_blocking;
  if (is_non_blocking)
    keep_operations([](Operation operation) { return !traits_of(operation).point_to_point; },
                    flags.overlap ? "--overlap" : "--in-flight");
  if (flags.overlap && timing_ != Timing::mean)
    throw InputError("--overlap reports means over ranks, as OSU does, so --timing must be mean.");
  if (flags.counts) {
    keep_operations([](Operation operation) { return traits_of(operation).varies; }, "--counts");
    counts_.emplace(*flags.counts);
  }
  catalogue_.vet_program();
}

void JobMatrix::keep_operations(bool (*serves)(Operation), std::string_view flag) {
  if (takes_all_) std::erase_if(operations_, std::not_fn(serves));
  if (const auto odd = std::ranges::find_if_not(operations_, serves); odd != operations_.end())
    throw InputError("{} does not apply to {}.", flag, name_of(*odd));
}

std::string_view JobMatrix::library_name() const {
  return library_ ? library_names().at(static_cast<std::size_t>(library_->name)) : "";
}

bool JobMatrix::is_served(Operation operation) const {
  const std::string name = lowercase(catalogue_.wanted.substr(0, catalogue_.wanted.find(':')));
  if (library_ && !has_operation(library_->name, operation)) return false;
  return name == "auto" || name == "all" ||
         std::ranges::count(catalogue_.registry.algorithms(operation), name, &Algorithm::name) >
             0 ||
         (library_ && is_its_own(library_->name, operation, name));
}

void JobMatrix::add_items(const Job& job, const detail::MachineSummary& machine,
                          std::vector<Item>& items) const {
  const auto choose = [&](const std::optional<Library>& library, std::string_view wanted) {
    return library ? select_as(*library, catalogue_.registry, wanted, job, machine)
                   : select(catalogue_.registry, wanted, job, machine);
  };
  const std::string wanted = catalogue_.wanted_for(job);
  // A table names our algorithms, though a library may have one of the same name.
  std::vector<Variant> variants =
      choose(catalogue_.table && wanted != "auto" ? std::nullopt : library_, wanted);
  if (rival_) {
    std::optional<Library> untuned = library_;
    if (untuned) untuned->openmpi.rules = {};
    for (const Variant& variant : reading("--rival:", [&] { return choose(untuned, *rival_); })) {
      if (std::ranges::count(variants, variant.name(), &Variant::name) == 0)
        variants.push_back(variant);
    }
  }
  std::size_t rivals = rival_ || lowercase(catalogue_.wanted) == "all" ? variants.size() : 0;
  for (const Variant& variant : variants)
    items.push_back({variant, rounded_for(variant, job), std::exchange(rivals, 0)});
}

std::vector<JobMatrix::Item> JobMatrix::items(const Layout& layout, Memory memory,
                                              const detail::MachineSummary& machine) const {
  if (job_.root >= layout.ranks()) {
    throw InputError("--root is {}, but the job's ranks run from 0 to {}.", job_.root,
                     layout.ranks() - 1);
  }
  Job job = placed_on(job_, layout);
  job.memory = memory;
  job.offloads = machine.offloads;
  std::vector<Item> items;
  for (const Operation operation : operations_) {
    if (takes_all_ && !is_served(operation)) continue;
    job.operation = operation;
    if (catalogue_.table && catalogue_.table->has(operation) &&
        !catalogue_.table->has_scale_of(job))
      log("warning",
          fmt::format("the table has no rule for {} on {} of {}, which is left to auto.",
                      name_of(operation), counted(static_cast<std::size_t>(job.ranks()), "rank"),
                      counted(static_cast<std::size_t>(job.nodes), "node")));
    for (const Bytes size : operation == Operation::barrier ? std::vector<Bytes>{0} : sizes_) {
      job.count = count_for(job, size);
      if (counts_)
        counts_->apply(job,
                       scales_counts_ ? std::optional(size / size_of(job.datatype)) : std::nullopt);
      add_items(job, machine, items);
    }
  }
  if (items.empty())
    throw InputError("--algorithm is {}, which no operation has.", in_quotes(catalogue_.wanted));
  return items;
}

void JobMatrix::warn(int ranks) const {
  std::set<std::string> said;
  for (const Operation operation : operations_) {
    if (catalogue_.table && !catalogue_.table->has(operation))
      log("warning",
          fmt::format("the table has no rule for {}, which is left to auto.", name_of(operation)));
    if (ranks == 1 && traits_of(operation).transfers > 1)
      log("warning",
          fmt::format("{} has only one rank, which talks to itself.", name_of(operation)));
    if (const std::string caveat = library_ && is_served(operation)
                                       ? caveat_for(*library_, operation, catalogue_.wanted)
                                       : "";
        !caveat.empty() && said.insert(caveat).second)
      log("warning", caveat);
  }
}

Memory parse_memory(const Flag& flag, Memory usual) {
  return flag ? parse_choice<Memory>("--memory", *flag, memory_names(), "a memory") : usual;
}

Overlap parse_overlap(const OverlapFlags& flags, Memory memory) {
  Overlap overlap{parse_count("--in-flight", flags.in_flight, 1, 1024), flags.overlap};
  if (!flags.overlap && (flags.progress || flags.tests))
    throw InputError("--progress and --tests need --overlap.");
  // A GPU's kernel needs no host.
  const std::string usual =
      flags.overlap && memory == Memory::gpu && !flags.tests ? "thread" : "calls";
  overlap.progress =
      parse_choice<ProgressMode>("--progress", flags.progress.value_or(usual),
                                 {"calls", "thread", "adapter"}, "a kind of progress");
  overlap.tests = parse_count("--tests", flags.tests.value_or("0"), 0, 100'000);
  if (flags.tests && overlap.progress != ProgressMode::calls)
    throw InputError("--tests needs --progress calls.");
  return overlap;
}

}  // namespace collsim::cli
