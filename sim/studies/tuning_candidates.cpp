#include "sim/studies/tuning_candidates.hpp"

#include <set>

#include "algorithms/libraries/nccl_graph.hpp"
#include "sim/point/summary.hpp"

namespace collsim::studies {
namespace {

// Open MPI 6 uses the fan-out as Bruck's radix, and would loop forever on a radix of 0.
std::vector<int> fanouts_of(std::string_view algorithm) {
  if (algorithm == "chain") return {2, 4, 8};
  return {algorithm == "bruck" ? 2 : 0};
}

// Only these algorithms are right for a non-commutative operator. Open MPI's built-in choice avoids
// the others for such an operator, but a rule would run them and give a wrong result.
bool keeps_rank_order(Operation operation, std::string_view algorithm) {
  static const Names in_order = words_of(
      "basic_linear linear nonoverlapping non-overlapping recursive_doubling "
      "in-order_binary rabenseifner butterfly");
  return !traits_of(operation).reduces || std::ranges::count(in_order, algorithm) > 0;
}

}  // namespace

CandidateGenerator::CandidateGenerator(const TuningPlan& tuning, sim::Point point)
    : tuning_(tuning),
      library_(tuning.selector.library.value_or(Library{})),
      point_(std::move(point)),
      machine_(sim::summarize(*point_.machine, point_.job.memory, point_.cyclic)) {}

Variant CandidateGenerator::select_in(const Library& library, std::string_view wanted) const {
  return plan::Selector{tuning_.selector.registry, library}
      .select(wanted, point_.job, machine_)
      .front()
      .variant;
}

Variant CandidateGenerator::default_variant() const {
  const drivers::Selection selection =
      tuning_.selector.select("auto", point_.job, machine_).front();
  return sim::with_choice_made(tuning_.selector.point_for(selection, *point_.machine, point_.cyclic,
                                                          point_, point_.transport))
      .variant;
}

NcclChoice CandidateGenerator::nccl_default() const {
  const std::string default_name = default_variant().name();
  for (const Candidate& candidate : nccl_candidates()) {
    const std::optional<Variant> variant = variant_for(candidate);
    if (variant && variant->name() == default_name) return candidate.nccl;
  }
  throw RunError("no row of NCCL's tuner asks for {}.", default_name);
}

Variant CandidateGenerator::variant_under(const TunedRules& rules) const {
  Library library = library_;
  library.openmpi.rules = rules;
  return select_in(library);
}

std::optional<Variant> CandidateGenerator::variant_for(const Candidate& candidate) const {
  Variant variant = candidate.variant;
  try {
    if (tuning_.target == Target::openmpi) {
      TunedRules rules;
      rules.blocks[point_.job.operation] = {{.rules = {{.choice = candidate.rule}}}};
      variant = variant_under(rules);
    } else if (tuning_.target == Target::nccl) {
      Library library = library_;
      library.nccl.protocol = candidate.nccl.protocol;
      if (candidate.nccl.channels > 0) library.nccl.channels = {.most = candidate.nccl.channels};
      variant = select_in(library, candidate.nccl.algorithm);
    }
  } catch (const InputError&) {
    return std::nullopt;  // the library would not run it here
  }
  return variant.refusal(point_.job).empty() ? std::optional(variant) : std::nullopt;
}

int CandidateGenerator::nccl_nodes() const {
  return profiles::NcclGraph(library_.nccl, point_.job, machine_).nodes;
}

std::vector<Candidate> CandidateGenerator::open_mpi_candidates() const {
  std::vector<Candidate> candidates(1);  // the built-in choice
  for (int number = 0;
       const std::string_view name : own_names(library_.name, point_.job.operation)) {
    ++number;
    // Open MPI 6 applies a block of a classic-format rules file to other communicator sizes too,
    // and two_proc fails there.
    if (name == "two_proc") continue;
    if (!tuning_.assumes_commutative && !keeps_rank_order(point_.job.operation, name)) continue;
    for (const Bytes segment : {0U, 8U << 10U, 32U << 10U, 128U << 10U, 1U << 20U}) {
      if (segment >= std::max<Bytes>(point_.job.bytes(), 1)) break;
      for (const int fanout : fanouts_of(name))
        candidates.push_back({{}, {number, fanout, segment}});
    }
  }
  return candidates;
}

std::vector<Candidate> CandidateGenerator::nccl_candidates() const {
  std::vector<Protocol> protocols{Protocol::simple, Protocol::ll128, Protocol::ll};
  // Where NCCL disables LL128, the protocol may corrupt data.
  if (!allows_ll128(point_.job, machine_)) std::erase(protocols, Protocol::ll128);
  if (library_.nccl.protocol) protocols = {*library_.nccl.protocol};
  std::vector<Candidate> candidates;
  for (const int channels : {0, 16, 8, 4, 2, 1}) {
    if (channels >= library_.nccl.channels.most) continue;
    for (const std::string_view name : own_names(library_.name, point_.job.operation)) {
      // The model's cost of fewer channels is reliable only for ring and tree.
      if (channels > 0 && name != "ring" && name != "tree") continue;
      for (const Protocol protocol : protocols)
        candidates.push_back({{}, {}, {name, protocol, channels}});
    }
  }
  return candidates;
}

std::vector<Candidate> CandidateGenerator::own_candidates() const {
  std::vector<Candidate> candidates{{point_.variant}};
  for (const Algorithm* algorithm : tuning_.selector.registry->algorithms(point_.job.operation)) {
    for (const Variant& variant : variants_of(*algorithm)) candidates.push_back({variant});
  }
  return candidates;
}

std::vector<Candidate> CandidateGenerator::distinct_candidates() const {
  std::vector<Candidate> all;
  if (tuning_.target == Target::openmpi) all = open_mpi_candidates();
  if (tuning_.target == Target::nccl) all = nccl_candidates();
  if (tuning_.target == Target::collsim) all = own_candidates();
  std::vector<Candidate> distinct;
  std::set<std::string> names;
  for (const Candidate& candidate : all) {
    const std::optional<Variant> variant = variant_for(candidate);
    if (variant && names.insert(variant->name()).second)
      distinct.push_back({*variant, candidate.rule, candidate.nccl});
  }
  return distinct;
}

// The cost formulas are rough, so they rule out only hopeless candidates, and those too slow to
// simulate.
std::vector<Candidate> CandidateGenerator::shortlist() const {
  constexpr double hopeless = 3;
  constexpr std::size_t max_tried = 16;
  const auto cost_of = [&](const Variant& variant) {
    return estimate(variant, point_.job, machine_).value_or(Cost{});
  };
  std::multimap<double, Candidate> by_time;
  const double max_messages = std::max(2e6, cost_of(point_.variant).messages);
  std::vector<Candidate> kept;
  for (Candidate& each : distinct_candidates()) {
    const Cost cost = cost_of(each.variant);
    if (cost.seconds == 0 || each.variant.name() == point_.variant.name()) {
      kept.push_back(std::move(each));
    } else if (cost.messages <= max_messages) {
      by_time.emplace(cost.seconds, std::move(each));
    }
  }
  for (std::size_t tried = 0; auto& [seconds, each] : by_time) {
    if (++tried <= max_tried && seconds <= hopeless * by_time.begin()->first)
      kept.push_back(std::move(each));
  }
  return kept;
}

}  // namespace collsim::studies
