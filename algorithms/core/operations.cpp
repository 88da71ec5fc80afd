#include "algorithms/core/operations.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/core/action.hpp"
#include "algorithms/patterns/pairing.hpp"

namespace collsim {
namespace {

using detail::Region;

constexpr auto operations = std::to_array<OperationTraits>({
    {.name = "allreduce", .reduces = true, .has_in_place = true},
    {.name = "allgather", .blocked = true, .has_in_place = true},
    {.name = "reduce_scatter", .blocked = true, .reduces = true, .has_in_place = true},
    {.name = "alltoall", .blocked = true, .has_in_place = true},
    {.name = "bcast", .rooted = true, .has_in_place = true},
    {.name = "reduce", .rooted = true, .reduces = true, .has_in_place = true},
    {.name = "barrier"},
    {.name = "pingpong", .transfers = 2},
    {.name = "bandwidth", .transfers = bandwidth_window},
    {.name = "sendrecv"},
    {.name = "scatter", .blocked = true, .rooted = true, .has_in_place = true},
    {.name = "incast", .rooted = true},
    {.name = "bisection"},
});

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
  static const Names names{"i8", "u8", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"};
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
  const auto blocks =
      static_cast<std::uint64_t>(traits_of(job.operation).blocked ? job.ranks() : 1);
  return count - count % blocks;
}

Call call_for(const Job& job, int rank, const Settings& settings) {
  const auto buffer = [&](Region region, std::uint64_t count) {
    return detail::BufferAccess::make(static_cast<detail::RegionId>(region), count, job.datatype,
                                      job.memory);
  };
  // As in MPI, a broadcast has one buffer.
  const bool in_place = job.in_place || job.operation == Operation::bcast;
  Call call{.input = buffer(in_place ? Region::in_place : Region::input, job.count),
            .output = buffer(in_place ? Region::in_place : Region::output, job.count),
            .op = job.op,
            .root = job.root,
            .settings = &settings};
  const int own_block = in_place ? rank : 0;
  switch (job.operation) {
    case Operation::allgather:
      call.input = call.input.split(job.ranks())[own_block];
      break;
    case Operation::reduce_scatter:
      call.output = call.output.split(job.ranks())[own_block];
      break;
    case Operation::reduce:
      if (rank != job.root) {
        call.input = buffer(Region::input, job.count);
        call.output = buffer(Region::output, 0);
      }
      break;
    case Operation::scatter:
      call.output = call.output.split(job.ranks())[own_block];
      if (rank != job.root) {
        call.input = buffer(Region::input, 0);
        call.output = buffer(Region::output, call.output.count());
      }
      break;
    case Operation::incast:
      call.output =
          buffer(Region::output,
                 rank == job.root ? job.count * static_cast<std::uint64_t>(job.ranks() - 1) : 0);
      break;
    case Operation::bandwidth:
      call.output = buffer(Region::output, job.count * bandwidth_window);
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
  return traits_of(job.operation).blocked ? remote_share : 1;
}

bool is_timed(const Job& job, int rank) {
  const Pairing pair(rank, job.ranks());
  if (job.operation == Operation::pingpong) return pair.leads;
  if (job.operation == Operation::bandwidth) return pair.follows;
  return job.operation != Operation::bisection || pair.leads || pair.follows;
}

std::string describe(const Job& job) {
  std::string text = counted(static_cast<std::size_t>(job.ranks()), "rank");
  if (job.ranks_per_node > 1) text += fmt::format(", {} per node", job.ranks_per_node);
  text += fmt::format(", {} x {}", job.count, name_of(job.datatype));
  if (traits_of(job.operation).rooted) text += fmt::format(", root {}", job.root);
  if (job.in_place) text += ", in place";
  return text;
}

}  // namespace collsim
