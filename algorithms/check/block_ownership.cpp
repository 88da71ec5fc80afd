#include "algorithms/check/block_ownership.hpp"

#include <algorithm>

#include "algorithms/check/specification.hpp"
#include "algorithms/check/symbolic_run.hpp"
#include "algorithms/core/operations.hpp"

namespace collsim::checking {
namespace {

// A block counts as received once its last element has arrived.
void add(const Job& job, const Piece& piece, std::vector<unsigned>& blocks) {
  using enum Operation;
  const bool is_gathered = job.operation == allgather || job.operation == allgatherv ||
                           job.operation == gather || job.operation == gatherv;
  const auto ranks = static_cast<std::int64_t>(blocks.size());
  const auto count = static_cast<std::int64_t>(job.count);
  if (!piece.value.initialised()) return;
  for (const Term& term : piece.value.terms()) {
    for (std::int64_t block = 0; block < ranks; ++block) {
      if (is_gathered && block != term.rank) continue;
      const std::int64_t last =
          (is_gathered ? count / ranks : (block + 1) * count / ranks) - 1 - term.shift;
      if (std::cmp_less_equal(piece.first, last) && std::cmp_less(last, piece.end))
        blocks[static_cast<std::size_t>(block)] |= 1U << static_cast<unsigned>(term.rank);
    }
  }
}

}  // namespace

std::optional<BlockOwnership> block_ownership_of(const Variant& variant, const Job& job,
                                                 const Layout& layout) {
  const auto ranks = static_cast<std::size_t>(job.ranks());
  if (ranks > BlockOwnership::max_ranks || job.count < ranks || job.counts ||
      traits_of(job.operation).point_to_point || traits_of(job.operation).routed)
    return std::nullopt;
  std::vector<Delivery> deliveries = list_deliveries(variant, job, layout);
  std::ranges::stable_sort(deliveries, {}, &Delivery::round);
  if (deliveries.empty() || deliveries.back().round > BlockOwnership::max_rounds)
    return std::nullopt;
  BlockOwnership ownership{{{std::vector(ranks, std::vector<unsigned>(ranks))}}};
  for (int rank = 0; rank < job.ranks(); ++rank) {
    if (has_input(job, rank))
      add(job, {0, job.count, Value::input_of(rank, 0)},
          ownership.rounds[0].sources[static_cast<std::size_t>(rank)]);
  }
  for (const Delivery& delivery : deliveries) {
    while (std::ssize(ownership.rounds) <= delivery.round)
      ownership.rounds.push_back({ownership.rounds.back().sources});
    BlockOwnership::Round& round = ownership.rounds.back();
    for (const Piece& piece : delivery.data)
      add(job, piece, round.sources[static_cast<std::size_t>(delivery.to)]);
    const std::pair message(delivery.from, delivery.to);
    if (delivery.from != delivery.to && std::ranges::count(round.messages, message) == 0)
      round.messages.push_back(message);
  }
  return ownership;
}

}  // namespace collsim::checking
