#include "algorithms/check/specification.hpp"

#include <algorithm>

#include "algorithms/core/action.hpp"
#include "algorithms/core/counts.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/routing.hpp"
#include "algorithms/patterns/pairing.hpp"
#include "models/base/errors.hpp"

namespace collsim::checking {
namespace {

using Terms = std::vector<Term>;

// Such as "input[0, 4) of ranks 0-2 + 2 x input[0, 4) of rank 3".
std::string describe_terms(const Terms& terms, std::uint64_t first, std::uint64_t end) {
  constexpr int max_shown = 6;
  std::string text;
  int shown = 0;
  for (auto run = terms.begin(); run != terms.end();) {
    if (!text.empty()) text += " + ";
    if (shown++ == max_shown) return text + "...";
    auto last = run;
    while (last + 1 != terms.end() && last[1] == Term{last->rank + 1, run->shift, run->times})
      ++last;
    if (run->times > 1) text += fmt::format("{} x ", run->times);
    text += fmt::format("input[{}, {}) of ", static_cast<std::int64_t>(first) + run->shift,
                        static_cast<std::int64_t>(end) + run->shift);
    text += last == run ? fmt::format("rank {}", run->rank)
                        : fmt::format("ranks {}-{}", run->rank, last->rank);
    run = last + 1;
  }
  return text;
}

std::string_view diagnose(const Value& held, const Terms& expected) {
  if (!held.initialised()) return "leaves part of its output unwritten";
  if (held.doubled_at()) return "counts a block twice";
  const auto belongs = [&](const Term& term) {
    return std::ranges::find(expected, term) != expected.end();
  };
  return std::ranges::all_of(held.terms(), belongs) ? "leaves out a contribution"
                                                    : "misplaces a block";
}

[[noreturn]] void report(int rank, const Buffer& output, const Piece& held, const Terms& expected) {
  const Value& value = held.value;
  std::string text = fmt::format(
      "{}:\n  on rank {}, {} should hold {}\n  but holds {}", diagnose(value, expected), rank,
      detail::describe(output.slice(held.first, held.end - held.first)),
      describe_terms(expected, held.first, held.end),
      value.initialised() ? describe_terms(value.terms(), held.first, held.end) : "nothing");
  if (value.initialised()) {
    if (const auto& where = value.doubled_at()) {
      text += fmt::format("\n  It was first counted twice at {}.", detail::describe(*where));
    }
    const auto& where = value.written_at();
    text += where ? fmt::format("\n  It was last written at {}.", detail::describe(*where))
                  : "\n  Nothing has written it since the call began.";
  }
  throw RunError("{}", text);
}

// Where a block starts in `owner`'s buffer of one block for each rank.
std::int64_t block_start(const Job& job, int owner, int block) {
  if (job.counts) return static_cast<std::int64_t>(job.counts->sent_by(owner)[block]);
  return block * (static_cast<std::int64_t>(job.count) / job.ranks());
}

// The next elements of the output are the sum over ranks `from` to `to` of the input elements that
// start at `source`.
void append_sum(std::vector<Expected>& expected, std::int64_t elements, int from, int to,
                std::int64_t source) {
  if (elements == 0 || from > to) return;
  const std::uint64_t first = expected.empty() ? 0 : expected.back().end;
  Terms terms;
  for (int other = from; other <= to; ++other) {
    terms.push_back({.rank = other, .shift = source - static_cast<std::int64_t>(first)});
  }
  expected.push_back({first, first + static_cast<std::uint64_t>(elements), std::move(terms)});
}

// Each pick's rows hold its block of tokens.
std::vector<Expected> expected_of_dispatch(const Job& job, int rank) {
  const TokenRouting& routing = routing_of(job);
  const std::uint64_t width = job.count / static_cast<std::uint64_t>(routing.spec().tokens);
  const TokenRouting::Picks arrivals = routing.arrivals_at(rank);
  std::vector<TokenRouting::Pick> picks(arrivals.begin(), arrivals.end());
  std::ranges::sort(picks, {}, [](const TokenRouting::Pick& pick) {
    return std::tuple(pick.expert, pick.source, pick.block);
  });
  std::vector<Expected> expected;
  for (const TokenRouting::Pick& pick : picks) {
    append_sum(expected, static_cast<std::int64_t>(routing.tokens_in(pick.block) * width),
               pick.source, pick.source,
               static_cast<std::int64_t>(routing.first_token(pick.block) * width));
  }
  return expected;
}

// Each block of tokens holds the sum of its picks' rows.
std::vector<Expected> expected_of_combine(const Job& job, int rank) {
  const TokenRouting& routing = routing_of(job);
  const std::uint64_t width = job.count / static_cast<std::uint64_t>(routing.spec().tokens);
  std::vector<Expected> expected;
  for (int block = 0; width > 0 && block < routing.blocks(); ++block) {
    const std::uint64_t first = routing.first_token(block) * width;
    Terms terms;
    for (const TokenRouting::Pick& pick : routing.picks_of(rank, block))
      terms.push_back({pick.host, static_cast<std::int64_t>(pick.row * width - first)});
    std::ranges::sort(terms, {}, [](const Term& term) { return std::pair(term.rank, term.shift); });
    expected.push_back({first, routing.first_token(block + 1) * width, std::move(terms)});
  }
  return expected;
}

}  // namespace

std::vector<Expected> expected_output(const Job& job, int rank) {
  const int ranks = job.ranks();
  const auto count = static_cast<std::int64_t>(job.count);
  const auto start = std::bind_front(block_start, std::cref(job));
  const auto length = [&](int owner, int block) {
    return start(owner, block + 1) - start(owner, block);
  };
  std::vector<Expected> expected;
  const auto append = std::bind_front(append_sum, std::ref(expected));
  const Pairing pair(rank, ranks);
  switch (job.operation) {
    case Operation::allreduce:
      append(count, 0, ranks - 1, 0);
      break;
    case Operation::reduce:
      if (rank == job.root) append(count, 0, ranks - 1, 0);
      break;
    case Operation::reduce_scatter:
      append(length(rank, rank), 0, ranks - 1, start(rank, rank));
      break;
    case Operation::scan:
    case Operation::exscan:
      append(count, 0, job.operation == Operation::scan ? rank : rank - 1, 0);
      break;
    case Operation::gather:
    case Operation::gatherv:
      if (rank != job.root) break;
      [[fallthrough]];
    case Operation::allgather:
    case Operation::allgatherv:
      for (int other = 0; other < ranks; ++other) append(length(rank, other), other, other, 0);
      break;
    case Operation::alltoall:
    case Operation::alltoallv:
      for (int other = 0; other < ranks; ++other)
        append(length(other, rank), other, other, start(other, rank));
      break;
    case Operation::bcast:
      append(count, job.root, job.root, 0);
      break;
    case Operation::pingpong:
    case Operation::bisection:
      if (pair.leads || pair.follows) append(count, pair.peer, pair.peer, 0);
      break;
    case Operation::bandwidth:
      for (int slot = 0; pair.follows && slot < bandwidth_window; ++slot) {
        append(count, pair.peer, pair.peer, 0);
      }
      break;
    case Operation::sendrecv:
      append(count, (rank + ranks - 1) % ranks, (rank + ranks - 1) % ranks, 0);
      break;
    case Operation::scatter:
    case Operation::scatterv:
      append(length(job.root, rank), job.root, job.root, start(job.root, rank));
      break;
    case Operation::incast:
      for (int other = 0; rank == job.root && other < ranks; ++other) {
        if (other != rank) append(count, other, other, 0);
      }
      break;
    case Operation::dispatch:
      return expected_of_dispatch(job, rank);
    case Operation::combine:
      return expected_of_combine(job, rank);
    case Operation::barrier:
      break;
  }
  return expected;
}

bool has_input(const Job& job, int rank) {
  return job.operation != Operation::bcast || rank == job.root;
}

void verify_output(const Job& job, int rank, const Buffer& output, const Snapshot& held) {
  const std::vector<Expected> expected = expected_output(job, rank);
  auto want = expected.begin();
  for (auto have = held.begin(); have != held.end() && want != expected.end();) {
    const Piece common{std::max(have->first, want->first), std::min(have->end, want->end),
                       have->value};
    if (!common.value.initialised() || common.value.terms() != want->terms) {
      report(rank, output, common, want->terms);
    }
    if (have->end == common.end) ++have;
    if (want->end == common.end) ++want;
  }
}

}  // namespace collsim::checking
