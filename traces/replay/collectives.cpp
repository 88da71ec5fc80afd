#include "traces/replay/collectives.hpp"

#include <algorithm>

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

}  // namespace

Collectives::Collectives(const ReplayContext& context, TimeBreakdown& breakdown,
                         const std::vector<Group>& groups)
    : context_(context), breakdown_(breakdown), groups_(groups) {
  detail::Runtime& runtime = context.backend->runtime();
  for (const Group& group : groups) {
    Communicator& communicator = communicators_.emplace_back();
    std::vector<WorldRank> members;

    for (const int rank : group.members) {
      communicator.places.emplace_back(rank, static_cast<int>(members.size()));
      members.push_back(context.members[static_cast<std::size_t>(rank)]);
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
  backend.prepare(selection);
  const std::size_t row =
      row_for(collective.group, name_of(job.operation), selection.variant.name());
  breakdown_.row(row).is_chosen |= variant == nullptr;

  return plans_.emplace_back(CollectivePlan{std::move(selection), row});
}

Task Collectives::run(Comm comm, const CollectivePlan* plan, int rank) const {
  const Time start = breakdown_.open(rank, TimeBreakdown::in_collective);
  auto& contexts = context_.backend->runtime().running().contexts_taken;
  const std::size_t contexts_before = contexts.size();
  co_await context_.backend->call(comm, &plan->selection);
  // The call's own contexts never recur, and a fiber may make millions of calls.
  contexts.resize(contexts_before);
  close(comm, rank, plan->row, plan->selection.job.bytes(), start);
}

void Collectives::close(const Comm& comm, int rank, std::size_t row, Bytes bytes,
                        Time start) const {
  breakdown_.count_call(rank, comm.rank(), row, bytes,
                        breakdown_.close(rank, TimeBreakdown::in_collective) - start);
}

}  // namespace collsim::replay
