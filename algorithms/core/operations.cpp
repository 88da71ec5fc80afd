#include "algorithms/core/operations.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/core/action.hpp"
#include "algorithms/core/counts.hpp"
#include "algorithms/core/routing.hpp"
#include "algorithms/patterns/pairing.hpp"

namespace collsim {
namespace {

using detail::Region;

constexpr auto operations = std::to_array<OperationTraits>({
    {.name = "allreduce", .reduces = true, .has_in_place = true},
    {.name = "allgather", .blocked = true, .has_in_place = true},
    {.name = "allgatherv", .blocked = true, .varies = true, .has_in_place = true},
    {.name = "reduce_scatter", .blocked = true, .reduces = true, .has_in_place = true},
    {.name = "alltoall", .blocked = true, .has_in_place = true},
    {.name = "alltoallv", .blocked = true, .varies = true, .has_in_place = true},
    {.name = "bcast", .rooted = true, .has_in_place = true},
    {.name = "reduce", .rooted = true, .reduces = true, .has_in_place = true},
    {.name = "gather", .blocked = true, .rooted = true, .has_in_place = true},
    {.name = "gatherv", .blocked = true, .varies = true, .rooted = true, .has_in_place = true},
    {.name = "scatter", .blocked = true, .rooted = true, .has_in_place = true},
    {.name = "scatterv", .blocked = true, .varies = true, .rooted = true, .has_in_place = true},
    {.name = "scan", .reduces = true, .has_in_place = true},
    {.name = "exscan", .reduces = true, .has_in_place = true},
    {.name = "barrier"},
    {.name = "pingpong", .point_to_point = true, .transfers = 2},
    {.name = "bandwidth", .point_to_point = true, .transfers = bandwidth_window},
    {.name = "sendrecv", .point_to_point = true},
    {.name = "incast", .rooted = true, .point_to_point = true},
    {.name = "bisection", .point_to_point = true},
    {.name = "dispatch", .routed = true},
    {.name = "combine", .reduces = true, .routed = true},
});

// The elements that a rank's experts hold.
std::uint64_t count_of_rows(const Job& job, int rank) {
  const TokenRouting& routing = routing_of(job);
  return job.count / static_cast<std::uint64_t>(routing.spec().tokens) * routing.load_of(rank);
}

}  // namespace

const Names& operation_names() {
  static const Names names = [] {
    Names all;
    for (const OperationTraits& traits : operations) all.push_back(traits.name);
    return all;
  }();
  return names;
}

const Names& datatype_names() {
  static const Names names{"i8",  "u8",   "i32", "u32", "i64",    "u64",
                           "f16", "bf16", "f32", "f64", "f8e4m3", "f8e5m2"};
  return names;
}

const Names& op_names() {
  static const Names names{"sum", "prod", "min", "max"};
  return names;
}

const Names& memory_names() {
  static const Names names{"host", "gpu"};
  return names;
}

const Names& timing_names() {
  static const Names names{"slowest", "mean", "queued"};
  return names;
}

const Names& protocol_names() {
  static const Names names{"simple", "ll", "ll128"};
  return names;
}

std::string_view name_of(Operation operation) { return traits_of(operation).name; }
std::string_view name_of(Datatype datatype) {
  return datatype_names().at(static_cast<std::size_t>(datatype));
}
std::string_view name_of(Op op) { return op_names().at(static_cast<std::size_t>(op)); }
std::string_view name_of(Memory memory) {
  return memory_names().at(static_cast<std::size_t>(memory));
}

const OperationTraits& traits_of(Operation operation) {
  return operations.at(static_cast<std::size_t>(operation));
}

std::uint64_t count_for(const Job& job, std::uint64_t bytes) {
  if (job.operation == Operation::barrier) return 0;
  const std::uint64_t count = bytes / size_of(job.datatype);
  if (traits_of(job.operation).routed) {
    if (!job.routing && count < default_tokens) return count;
    const int tokens = job.routing ? job.routing->spec().tokens : default_tokens;
    return count - count % static_cast<std::uint64_t>(tokens);
  }
  const auto blocks =
      static_cast<std::uint64_t>(traits_of(job.operation).blocked ? job.ranks() : 1);
  return count - count % blocks;
}

Call call_for(const Job& job, int rank, const Settings& settings) {
  using enum Operation;
  const auto buffer = [&](Region region, std::uint64_t count) {
    return detail::BufferAccess::make(static_cast<detail::RegionId>(region), count, job.datatype,
                                      job.memory);
  };
  const int ranks = job.ranks();
  const bool is_bystander = traits_of(job.operation).rooted && rank != job.root;
  // As in MPI, a broadcast has one buffer, and otherwise only a root works in place.
  const bool in_place = (job.in_place && !is_bystander) || job.operation == bcast;
  const std::uint64_t* sent = job.counts ? job.counts->sent_by(rank) : nullptr;
  const std::uint64_t* received = job.counts ? job.counts->received_by(rank) : nullptr;
  Call call{
      buffer(in_place ? Region::in_place : Region::input, job.counts ? sent[ranks] : job.count),
      buffer(in_place ? Region::in_place : Region::output,
             job.counts ? received[ranks] : job.count),
      job.op,
      job.root,
      &settings,
      sent,
      received};
  const auto keep_own_block = [&](Buffer& whole, const std::uint64_t*& offsets,
                                  const Blocks& blocks) {
    whole = in_place ? blocks[rank] : whole.first(blocks[rank].count());
    offsets = nullptr;
  };
  switch (job.operation) {
    case allgather:
    case allgatherv:
    case gather:
    case gatherv:
      keep_own_block(call.input, call.input_offsets, call.input_blocks(ranks));
      [[fallthrough]];
    case reduce:
      if (is_bystander) call.output = call.output.first(0);
      break;
    case reduce_scatter:
    case scatter:
    case scatterv:
      keep_own_block(call.output, call.output_offsets, call.output_blocks(ranks));
      if (is_bystander) call.input = call.input.first(0);
      break;
    case incast:
      call.output = buffer(Region::output,
                           is_bystander ? 0 : job.count * static_cast<std::uint64_t>(ranks - 1));
      break;
    case bandwidth:
      call.output = buffer(Region::output, job.count * bandwidth_window);
      break;
    case dispatch:
      call.routing = &routing_of(job);
      call.output = buffer(Region::output, count_of_rows(job, rank));
      break;
    case combine:
      call.routing = &routing_of(job);
      call.input = buffer(Region::input, count_of_rows(job, rank));
      break;
    default:
      break;
  }
  return call;
}

double bus_factor(const Job& job) {
  const double remote_share = (job.ranks() - 1.0) / job.ranks();
  if (job.operation == Operation::allreduce) return 2 * remote_share;
  if (job.operation == Operation::incast) return job.ranks() - 1;
  if (job.operation == Operation::bisection) return Pairing::pairs(job.ranks());
  if (traits_of(job.operation).routed) return routing_of(job).spec().top_k * remote_share;
  return traits_of(job.operation).blocked ? remote_share : 1;
}

bool is_timed(const Job& job, int rank) {
  const Pairing pair(rank, job.ranks());
  if (job.operation == Operation::pingpong) return pair.leads;
  if (job.operation == Operation::bandwidth) return pair.follows;
  return job.operation != Operation::bisection || pair.leads || pair.follows;
}

std::string describe(const RoutingSpec& spec) {
  std::string text = fmt::format("top {} of {}", spec.top_k,
                                 counted(static_cast<std::size_t>(spec.experts), "expert"));
  if (spec.max_nodes > 0)
    text += " on at most " + counted(static_cast<std::size_t>(spec.max_nodes), "node");
  if (spec.skew > 0) text += fmt::format(", skew {}", spec.skew);
  return text;
}

std::string describe(const Job& job) {
  std::string text = counted(static_cast<std::size_t>(job.ranks()), "rank");
  if (job.min_ranks_per_node() < job.ranks_per_node) {
    text += fmt::format(", {} to {} per node", job.min_ranks_per_node(), job.ranks_per_node);
  } else if (job.ranks_per_node > 1) {
    text += fmt::format(", {} per node", job.ranks_per_node);
  }
  text += fmt::format(", {} x {}", job.count, name_of(job.datatype));
  if (job.counts) text += " in uneven blocks";
  if (job.routing) {
    const RoutingSpec& spec = job.routing->spec();
    text += fmt::format(" in {}, {}", counted(static_cast<std::size_t>(spec.tokens), "token"),
                        describe(spec));
  }
  if (traits_of(job.operation).rooted) text += fmt::format(", root {}", job.root);
  if (job.in_place) text += ", in place";
  return text;
}

}  // namespace collsim
