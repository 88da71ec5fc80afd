#include "traces/replay/collectives.hpp"

#include <algorithm>
#include <bit>

#include "algorithms/core/routing.hpp"

namespace collsim::replay {
namespace {

// Traces give bytes. Whole 32-bit elements serve more algorithms, so those are used if they fit.
Job job_for(const Collective& collective, const Layout& layout, Memory memory) {
  Job job{.operation = collective.operation,
          .count = collective.bytes,
          .datatype = Datatype::u8,
          .root = collective.root,
          .memory = memory,
          .counts = collective.counts};
  job = placed_on(job, layout);
  if (collective.routing) {
    if (collective.bytes % size_of(Datatype::bf16) == 0) job.datatype = Datatype::bf16;
    return with_routing(job, *collective.routing, collective.bytes / size_of(job.datatype));
  }
  if (job.counts) {
    job.count = job.counts->largest();
    return job;
  }
  const Bytes blocks = traits_of(job.operation).blocked ? static_cast<Bytes>(job.ranks()) : 1;
  const Bytes block = (collective.bytes + blocks - 1) / blocks;
  // NVLS cannot reduce single bytes.
  if (memory == Memory::gpu && traits_of(job.operation).reduces &&
      block % size_of(Datatype::bf16) == 0)
    job.datatype = Datatype::bf16;
  if (block % size_of(Datatype::f32) == 0) job.datatype = Datatype::f32;
  job.count = blocks * block / size_of(job.datatype);
  return job;
}

// The first that no member has yet. A rank's later communicators share the last.
std::uint8_t take_block_set(const Group& group, std::vector<unsigned>& sets_in_use) {
  unsigned in_use = 0;
  for (const int rank : group.members) in_use |= sets_in_use[static_cast<std::size_t>(rank)];
  const unsigned set = std::min<unsigned>(static_cast<unsigned>(std::countr_one(in_use)),
                                          drivers::max_block_sets - 1);
  for (const int rank : group.members) sets_in_use[static_cast<std::size_t>(rank)] |= 1U << set;
  return static_cast<std::uint8_t>(set);
}

}  // namespace

Collectives::Collectives(const ReplayContext& context, TimeBreakdown& breakdown,
                         ReplayTracer& tracer, const std::vector<Group>& groups)
    : context_(context), breakdown_(breakdown), tracer_(tracer), groups_(groups) {
  detail::Runtime& runtime = context.backend->runtime();
  std::vector<unsigned> sets_in_use(context.members.size());  // by rank, a bit for each
  for (const Group& group : groups) {
    Communicator& communicator = communicators_.emplace_back();
    communicator.block_set = take_block_set(group, sets_in_use);
    std::vector<WorldRank> members;

    for (const int rank : group.members) {
      communicator.places.emplace_back(rank, static_cast<int>(members.size()));
      members.push_back(context.members[static_cast<std::size_t>(rank)]);
      if (context.backend->hosts(members.back())) ++communicator.hosted;
    }
    std::ranges::sort(communicator.places);
    communicator.rank_group =
        runtime.add_rank_group(rank_group_of(std::move(members), runtime.rank_group(0).layout));
  }
}

Comm Collectives::comm(std::uint32_t group, int rank) const {
  const Communicator& communicator = communicators_[group];
  const int place = std::ranges::lower_bound(communicator.places, std::pair(rank, 0))->second;
  return context_.backend->runtime().on_rank_group(communicator.rank_group, place);
}

std::size_t Collectives::row_for(std::uint32_t group, std::string_view operation,
                                 std::string algorithm) {
  const std::size_t size = groups_[group].members.size();
  const std::size_t row = breakdown_.find_row(
      {groups_[group].name, std::string(operation), std::move(algorithm), static_cast<int>(size)});
  if (groups_in_rows_.emplace(row, group).second) breakdown_.row(row).members += size;
  return row;
}

const Collectives::CollectivePlan& Collectives::plan_for(const Collective& collective,
                                                         const Variant* variant) {
  drivers::ReplayBackend& backend = *context_.backend;
  Communicator& communicator = communicators_[collective.group];
  const RankGroup& rank_group = backend.runtime().rank_group(communicator.rank_group);
  if (!communicator.summary) communicator.summary = backend.summary(rank_group);
  Job job = job_for(collective, rank_group.layout, context_.memory);
  job.offloads = communicator.summary->offloads;
  drivers::Selection selection =
      variant != nullptr ? drivers::Selection{*variant, job, context_.default_traits}
                         : context_.choose(job, *communicator.summary, rank_group.layout);
  selection.block_set = communicator.block_set;
  backend.prepare(selection);
  const std::size_t row =
      row_for(collective.group, name_of(job.operation), selection.variant.name());
  breakdown_.row(row).is_chosen |= variant == nullptr;

  return plans_.emplace_back(CollectivePlan{std::move(selection), row, collective.group});
}

Task Collectives::run(Comm comm, const CollectivePlan* plan, int rank,
                      drivers::Recurrence recurrence) const {
  drivers::ReplayBackend& backend = *context_.backend;
  const ReplayTracer::Call call = open(*plan, rank);
  auto& contexts = backend.runtime().running().contexts_taken;
  const std::size_t contexts_before = contexts.size();
  const Task algorithm =
      recurrence == drivers::Recurrence::unknown
          ? backend.call(comm, &plan->selection)
          : backend.recurring_call(comm, &plan->selection, recurrence == drivers::Recurrence::last);
  co_await algorithm;
  // The call's own contexts never recur, and a fiber may make millions of calls.
  contexts.resize(contexts_before);
  close(comm, *plan, rank, plan->selection.job.bytes(), call);
}

ReplayTracer::Call Collectives::open(const CollectivePlan& plan, int rank) const {
  const Time start = breakdown_.open(rank, TimeBreakdown::in_collective);
  if (!tracer_.is_on()) return {.start = start};
  return tracer_.begin_call(rank, &plan, hosted_members(plan.group));
}

void Collectives::close(const Comm& comm, const CollectivePlan& plan, int rank, Bytes bytes,
                        const ReplayTracer::Call& call) const {
  breakdown_.count_call(rank, comm.rank(), plan.row, bytes,
                        breakdown_.close(rank, TimeBreakdown::in_collective) - call.start);
  if (tracer_.is_on()) tracer_.end_call(rank, call, plan.row, bytes);
}

}  // namespace collsim::replay
