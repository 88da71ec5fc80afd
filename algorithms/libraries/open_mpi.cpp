// Open MPI's algorithms by their numbers, with its fallbacks; and LibNBC's defaults.
#include <algorithm>
#include <bit>

#include "algorithms/core/layout.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/libraries/profiles.hpp"

namespace collsim::profiles {
namespace {

bool is_too_short_to_halve(const Job& job) {
  return job.count < std::bit_floor(static_cast<unsigned>(job.ranks()));
}

std::uint64_t size_for_rules(const Job& job) {
  const auto ranks = static_cast<std::uint64_t>(job.ranks());
  if (job.operation == Operation::allgatherv) return job.bytes() / ranks;
  if (job.operation == Operation::scan || job.operation == Operation::exscan)
    return ranks * size_of(job.datatype);
  return job.operation == Operation::alltoallv ? 0 : job.bytes();
}

TunedChoice from_rules_file(const TunedRules& rules, const Job& job) {
  const auto blocks = rules.blocks.find(job.operation);
  if (blocks == rules.blocks.end()) return {};
  const auto block = std::ranges::find_if(blocks->second, [&](const TunedRules::Block& each) {
    return each.min_ranks <= job.ranks() && job.ranks() <= each.max_ranks &&
           (each.spread != TunedRules::Spread::one_per_node || job.ranks_per_node == 1) &&
           (each.spread != TunedRules::Spread::single_node || job.nodes == 1);
  });
  if (block == blocks->second.end()) return {};
  const auto rule = std::ranges::find_if(
      block->rules, [bytes = size_for_rules(job)](const TunedRules::Rule& each) {
        return each.min_bytes <= bytes && bytes <= each.max_bytes;
      });
  return rule == block->rules.end() ? TunedChoice{} : rule->choice;
}

// One call of coll/tuned.
class Tuned {
 public:
  // With a derived datatype, a buffer is one element, and is never segmented.
  Tuned(const Library::OpenMpi& library, Job job, int forced, bool is_one_element = false)
      : library_(library), job_(std::move(job)), choice_(from_rules_file(library.rules, job_)) {
    if (choice_.algorithm == 0 && forced != 0) {
      library.forced_keys.commit();
      choice_ = library.forced;
      choice_.algorithm = forced;
    }
    if (choice_.algorithm == 0) choice_ = open_mpi_fixed_rule(job_, library.is_4_0);
    if (is_one_element) job_.count = 1;
    // The segment size is rounded to the nearest element, or else ignored.
    const std::uint64_t element = size_of(job_.datatype);
    choice_.segment = choice_.segment < element || is_one_element
                          ? 0
                          : (choice_.segment + (element - 1) / 2) / element * element;
    choice_.segment = std::min<std::uint64_t>(choice_.segment, INT32_MAX / element * element);
  }

  // Of the algorithm that coll/tuned calls, which may itself fall back. Empty if it has no names.
  [[nodiscard]] std::string_view name() const {
    const Names names = open_mpi_names(job_.operation);
    const auto index = static_cast<std::size_t>(choice_.algorithm - 1);
    return index < names.size() ? names[index] : "";
  }

  [[nodiscard]] std::string variant() const {
    using enum Operation;
    const bool is_even = job_.ranks() % 2 == 0;
    const char* neighbours = is_even ? "neighbor_exchange" : "ring";
    switch (job_.operation) {
      case allreduce:
        return for_allreduce();
      case bcast:
        return for_bcast();
      case reduce:
        return pick({"linear", chains(), segmented("pipeline"), segmented("binary"),
                     segmented("binomial"), segmented("in_order_binary"),
                     is_too_short_to_halve(job_) ? "linear" : "rabenseifner:fold=halves"});
      case allgather:
        return pick(
            {fmt::format("gather_bcast:{},{}", inner("gather", gather), inner("bcast", bcast)),
             "bruck",
             std::has_single_bit(static_cast<unsigned>(job_.ranks())) ? "recursive_doubling"
                                                                      : "bruck",
             "ring", neighbours, "two_proc"});
      case allgatherv:
        return pick({"gather_bcast:" + inner("bcast", bcast, true), "bruck", "ring", neighbours,
                     "two_proc"});
      case reduce_scatter:
        return pick({"reduce_scatterv:" + inner("reduce", reduce), "recursive_halving", "ring",
                     "butterfly"});
      case alltoall:
        if (job_.in_place) return "swap";
        return pick({"linear", "pairwise", "bruck",
                     choice_.requests > 0 ? fmt::format("linear_sync:window={}", choice_.requests)
                                          : "linear",
                     "two_proc"});
      case alltoallv:
        return job_.in_place ? "swap" : pick({"linear", "pairwise"});
      case gather:
        return pick({"linear", "binomial", fmt::format("linear_sync:first={}", choice_.segment)});
      case scatter:
        return pick({"linear", "binomial", "direct"});
      case scan:
      case exscan:
        return pick({"linear", "recursive_doubling"});
      case barrier:
        return pick(
            {"linear", "double_ring", "recursive_doubling", "dissemination", "two_proc", "tree"});
      default:
        return "linear";
    }
  }

 private:
  [[nodiscard]] std::string pick(const std::vector<std::string>& by_number) const {
    return by_number.at(static_cast<std::size_t>(choice_.algorithm - 1));
  }
  [[nodiscard]] std::string segmented(std::string_view name) const {
    return fmt::format("{}:segment={}", name, choice_.segment);
  }
  [[nodiscard]] std::string chains() const {
    constexpr int max_chains = 32;
    return choice_.fanout <= 1 ? segmented("pipeline")
                               : fmt::format("{},fanout={}", segmented("chain"),
                                             std::min(choice_.fanout, max_chains));
  }
  [[nodiscard]] bool is_shorter_than_the_group(std::uint64_t each = 1) const {
    return job_.count < each * static_cast<std::uint64_t>(job_.ranks());
  }

  // A step that calls another collective, and so goes through the rules again.
  [[nodiscard]] std::string inner(std::string_view parameter, Operation operation,
                                  bool is_one_element = false) const {
    Job step = job_;
    step.operation = operation;
    return nested(parameter, Tuned(library_, step, 0, is_one_element).variant());
  }

  [[nodiscard]] std::string for_allreduce() const {
    const std::string ring = is_shorter_than_the_group() ? "recursive_doubling" : "ring";
    const bool has_segments = choice_.segment != 0 &&
                              !is_shorter_than_the_group(choice_.segment / size_of(job_.datatype));
    return pick({"linear",
                 fmt::format("reduce_bcast:{},{}", inner("reduce", Operation::reduce),
                             inner("bcast", Operation::bcast)),
                 "recursive_doubling", ring, has_segments ? segmented("segmented_ring") : ring,
                 is_too_short_to_halve(job_) ? "linear" : "rabenseifner:fold=halves"});
  }

  [[nodiscard]] std::string for_bcast() const {
    const bool splits =
        job_.count >= 2 && choice_.segment <= job_.count / 2 * size_of(job_.datatype);
    return pick({"linear", chains(), segmented("pipeline"),
                 segmented(splits ? "split_binary" : "pipeline"), segmented("binary"),
                 segmented("binomial") + ",sends=together,first=near",
                 segmented("knomial") + ",sends=together",
                 is_shorter_than_the_group() ? "linear" : "scatter_doubling",
                 is_shorter_than_the_group() ? "linear" : "scatter_ring"});
  }

  const Library::OpenMpi& library_;
  Job job_;
  TunedChoice choice_;
};

// What a node-aware component above coll/tuned runs, or "". hcoll publishes no rules: its limit for
// short messages is from measurements, and other calls use coll/tuned's rules between leaders.
std::string by_node_choice(const Library::OpenMpi& library, Job job) {
  using enum Operation;
  constexpr std::uint64_t short_allreduce = 4096;
  const auto between = [](std::string_view variant) {
    return "leaders:" + nested("between", variant);
  };
  if (!library.by_node || job.nodes == 1 || job.ranks_per_node == 1) return {};
  if (job.operation == allreduce)
    return between(job.bytes() <= short_allreduce ? "recursive_multiplying:radix=8"
                                                  : "rabenseifner");
  job = placed_on(job, {job.nodes});
  const bool has_leaders =
      job.operation == bcast || job.operation == reduce || job.operation == barrier;
  return has_leaders ? between(Tuned(library, job, 0).variant()) : "";
}

}  // namespace

// All ranks copy a long result at once, as they would from a shared segment.
std::string two_level_allgather(const Job& job, std::uint64_t longest_block) {
  if (job.operation != Operation::allgather || job.nodes == 1 || job.ranks_per_node == 1 ||
      job.bytes() / static_cast<std::uint64_t>(job.ranks()) > longest_block)
    return {};
  const bool has_long_blocks = job.bytes() / static_cast<std::uint64_t>(job.nodes) > 65'536;
  if (has_long_blocks) return "leaders:between=ring,within=linear";
  return job.bytes() > 8192 ? "leaders:within=linear" : "leaders";
}

Names open_mpi_names(Operation operation) {
  using enum Operation;
  static const std::map<Operation, std::string_view> names{
      {allgather, "linear bruck recursive_doubling ring neighbor two_proc"},
      {allgatherv, "default bruck ring neighbor two_proc"},
      {allreduce,
       "basic_linear nonoverlapping recursive_doubling ring segmented_ring rabenseifner"},
      {alltoall, "linear pairwise modified_bruck linear_sync two_proc"},
      {alltoallv, "basic_linear pairwise"},
      {barrier, "linear double_ring recursive_doubling bruck two_proc tree"},
      {bcast,
       "basic_linear chain pipeline split_binary_tree binary_tree binomial knomial "
       "scatter_allgather scatter_allgather_ring"},
      {exscan, "linear recursive_doubling"},
      {gather, "basic_linear binomial linear_sync"},
      {reduce, "linear chain pipeline binary binomial in-order_binary rabenseifner"},
      {reduce_scatter, "non-overlapping recursive_halving ring butterfly"},
      {scan, "linear recursive_doubling"},
      {scatter, "basic_linear binomial linear_nb"}};
  const auto found = names.find(operation);
  return found == names.end() ? Names() : words_of(found->second);
}

Decision open_mpi_choice(const Library::OpenMpi& open_mpi, const Job& job, int forced) {
  const std::string by_node = forced == 0 ? by_node_choice(open_mpi, job) : "";
  if (!by_node.empty()) return {by_node};
  const Tuned tuned(open_mpi, job, forced);
  return {tuned.variant(), {tuned.name()}};
}

std::string libnbc_choice(const Job& job) {
  using enum Operation;
  const bool is_small = job.bytes() < 65'536;
  switch (job.operation) {
    case allreduce:
      if (job.ranks() < 4 || is_small || job.in_place)
        return "reduce_bcast:bcast.sends=together,bcast.first=near";
      return is_too_short_to_halve(job) ? "ring" : "rabenseifner:fold=halves";
    case bcast:
      return job.ranks() <= 4 ? "linear" : "binomial:sends=together,first=near";
    case reduce:
      if (job.ranks() > 2 && !is_too_short_to_halve(job)) return "rabenseifner:fold=halves";
      return job.ranks() <= 4 && !is_small ? "pipeline:segment=8K" : "binomial";
    case reduce_scatter:
      return "reduce_scatterv:scatter=direct";
    case alltoall:
    case alltoallv:
      return job.in_place ? "swap" : "linear";
    case scan:
    case exscan:
      return "linear";
    case barrier:
      return "dissemination";
    default:
      return "direct";
  }
}

}  // namespace collsim::profiles
