#include "sim/plan/job_matrix.hpp"

#include <algorithm>
#include <set>

#include "algorithms/core/routing.hpp"
#include "sim/plan/request_text.hpp"

namespace collsim::plan {
namespace {

// The first flag of the request that is set, or "".
std::string_view routing_flag_in(const RoutingRequest& request) {
  if (request.tokens) return "--tokens";
  if (request.experts) return "--experts";
  if (request.top_k) return "--top-k";
  if (request.max_nodes) return "--max-nodes";
  return request.skew ? "--skew" : "";
}

// Sizes that have the same tokens share the routing that the job already has.
Job routed_at(Job job, Bytes size, const RoutingRequest& request) {
  const std::uint64_t count = size / size_of(job.datatype);
  job.count = count < default_tokens ? count : 0;
  const RoutingSpec usual = default_routing_spec(job);
  const int experts = request.experts.value_or(usual.experts);
  const RoutingSpec spec{request.tokens.value_or(usual.tokens),
                         experts,
                         request.top_k.value_or(std::min(usual.top_k, experts)),
                         request.max_nodes.value_or(0),
                         request.skew.value_or(0),
                         request.seed};
  if (!job.routing || job.routing->spec() != spec) job = with_routing(std::move(job), spec, 0);
  job.count = count_for(job, size);
  return job;
}

}  // namespace

JobMatrix::JobMatrix(const CallRequest& calls, const AlgorithmRequest& algorithms,
                     std::optional<Library> library)
    : calls_(calls), catalogue_(algorithms), library_(std::move(library)) {
  catalogue_.wanted = catalogue_.respelled(catalogue_.wanted, library_);
  if (calls.rival) calls_.rival = catalogue_.respelled(*calls.rival, library_);
  if (!scales_counts_) calls_.sizes = {0};
  if (std::ranges::max(calls_.sizes) > largest_size)
    throw InputError("--size is past the limit of {}.", format_size(largest_size));
  for (const Operation operation : calls.operations) catalogue_.require_operation(operation);
  for (std::size_t index = 0; runs_all_operations_ && index < operation_names().size(); ++index)
    calls_.operations.push_back(static_cast<Operation>(index));
  if (calls.in_place)
    keep_operations([](Operation operation) { return traits_of(operation).has_in_place; },
                    "--in-place");

  const OverlapRequest& overlap = calls.overlap;
  require_range("--in-flight", overlap.in_flight, 1, 1024);
  require_range("--tests", overlap.tests.value_or(0), 0, 100'000);
  if (!overlap.computes && (overlap.progress || overlap.tests))
    throw InputError("--progress and --tests need --overlap.");
  if (overlap.tests && overlap.progress.value_or(ProgressMode::calls) != ProgressMode::calls)
    throw InputError("--tests needs --progress calls.");
  if (overlap.computes && timing_ != Timing::mean)
    throw InputError("--overlap reports means over ranks, as OSU does, so --timing must be mean.");
  if (overlap.computes || overlap.in_flight > 1) {
    if (library_) library_->non_blocking = true;
    keep_operations([](Operation operation) { return !traits_of(operation).point_to_point; },
                    overlap.computes ? "--overlap" : "--in-flight");
  }
  if (calls.counts) {
    keep_operations([](Operation operation) { return traits_of(operation).varies; }, "--counts");
    counts_.emplace(*calls.counts);
  }
  if (const std::string_view flag = routing_flag_in(calls.routing); !flag.empty())
    keep_operations([](Operation operation) { return traits_of(operation).routed; }, flag);
  catalogue_.verify_program();
}

Overlap JobMatrix::overlap(Memory memory) const {
  const auto& [in_flight, computes, progress, tests] = calls_.overlap;
  // A GPU's kernel makes progress without the host. An MPI library has no such kernel.
  const bool is_mpi = library_ && library_->name != Library::Name::nccl;
  const bool is_by_kernel = computes && memory == Memory::gpu && !is_mpi && !tests;
  return {in_flight, computes,
          progress.value_or(is_by_kernel ? ProgressMode::thread : ProgressMode::calls),
          tests.value_or(0)};
}

void JobMatrix::keep_operations(bool (*serves)(Operation), std::string_view flag) {
  if (runs_all_operations_) std::erase_if(calls_.operations, std::not_fn(serves));
  if (const auto odd = std::ranges::find_if_not(calls_.operations, serves);
      odd != calls_.operations.end())
    throw InputError("{} does not apply to {}.", flag, name_of(*odd));
}

std::string_view JobMatrix::library_name() const {
  return library_ ? library_names().at(static_cast<std::size_t>(library_->name)) : "";
}

bool JobMatrix::is_served(Operation operation) const {
  return (!library_ || has_operation(library_->name, operation)) &&
         catalogue_.knows(operation, catalogue_.wanted, library_);
}

void JobMatrix::add_items(const Job& job, const detail::MachineSummary& machine,
                          std::vector<Item>& items) const {
  std::vector<drivers::Selection> selections = selector().select(catalogue_.wanted, job, machine);
  if (calls_.rival) {
    Selector untuned{&catalogue_.registry, library_};
    if (untuned.library) untuned.library->openmpi.rules = {};
    const auto name_in = [](const drivers::Selection& each) { return each.variant.name(); };
    for (const drivers::Selection& rival :
         reading("--rival:", [&] { return untuned.select(*calls_.rival, job, machine); })) {
      if (!rival.shortlist.empty() || std::ranges::count(selections, name_in(rival), name_in) == 0)
        selections.push_back(rival);
    }
  }
  std::size_t rivals =
      calls_.rival || lowercase(catalogue_.wanted) == "all" ? selections.size() : 0;
  for (const drivers::Selection& selection : selections)
    items.push_back({selection, std::exchange(rivals, 0)});
}

std::vector<JobMatrix::Item> JobMatrix::items(const Layout& layout, Memory memory,
                                              const detail::MachineSummary& machine,
                                              const Diagnostics& diagnostics) const {
  if (calls_.root < 0 || calls_.root >= layout.ranks()) {
    throw InputError("--root is {}, but the job's ranks run from 0 to {}.", calls_.root,
                     layout.ranks() - 1);
  }
  Job job = placed_on({.datatype = calls_.datatype,
                       .op = calls_.op,
                       .root = calls_.root,
                       .in_place = calls_.in_place,
                       .memory = memory,
                       .offloads = machine.offloads},
                      layout);
  std::vector<Item> items;
  for (const Operation operation : calls_.operations) {
    if (runs_all_operations_ && !is_served(operation)) continue;
    job.operation = operation;
    job.routing.reset();
    if (catalogue_.table && catalogue_.table->has(operation) &&
        !catalogue_.table->has_scale_of(job))
      diagnostics.warn(
          fmt::format("the table has no rule for {} on {} of {}, which is left to auto.",
                      name_of(operation), counted(static_cast<std::size_t>(job.ranks()), "rank"),
                      counted(static_cast<std::size_t>(job.nodes), "node")));
    for (const Bytes size :
         operation == Operation::barrier ? std::vector<Bytes>{0} : calls_.sizes) {
      job.count = count_for(job, size);
      if (traits_of(operation).routed) job = routed_at(std::move(job), size, calls_.routing);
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

void JobMatrix::warn_of_operations(int ranks, const Diagnostics& diagnostics) const {
  std::set<std::string> said;
  for (const Operation operation : calls_.operations) {
    if (catalogue_.table && !catalogue_.table->has(operation))
      diagnostics.warn(
          fmt::format("the table has no rule for {}, which is left to auto.", name_of(operation)));
    if (ranks == 1 && traits_of(operation).transfers > 1)
      diagnostics.warn(
          fmt::format("{} has only one rank, which talks to itself.", name_of(operation)));
    if (const std::string caveat = library_ && is_served(operation)
                                       ? caveat_for(*library_, operation, catalogue_.wanted)
                                       : "";
        !caveat.empty() && said.insert(caveat).second)
      diagnostics.warn(caveat);
  }
}

}  // namespace collsim::plan
