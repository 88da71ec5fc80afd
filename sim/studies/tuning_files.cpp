#include "sim/studies/tuning_files.hpp"

#include <bit>

#include "algorithms/formats/tuned_rules_file.hpp"
#include "sim/studies/tuning_candidates.hpp"

namespace collsim::studies {
namespace {

struct NcclRow {
  Bytes min_bytes = 0;
  Bytes max_bytes = 0;
  NcclChoice choice;
};

void append_nccl_row(std::vector<NcclRow>& rows, const NcclRow& row) {
  if (!rows.empty() && rows.back().max_bytes + 1 == row.min_bytes &&
      rows.back().choice == row.choice) {
    rows.back().max_bytes = row.max_bytes;
  } else {
    rows.push_back(row);
  }
}

// What NCCL's own tuning model chooses at the point's scale, for every size.
std::vector<NcclRow> nccl_default_rows(const TuningPlan& tuning, sim::Point point) {
  const auto choice_at = [&](Bytes bytes) {
    const Bytes smallest = size_of(point.job.datatype) * static_cast<Bytes>(point.job.ranks());
    point.job.count = count_for(point.job, std::max(bytes, smallest));
    return CandidateGenerator(tuning, point).nccl_default();
  };
  constexpr Bytes last_change = Bytes{16} << 30;
  std::vector<NcclRow> rows;
  for (Bytes least = 0; least < last_change; least = rows.back().max_bytes + 1) {
    const NcclChoice choice = choice_at(least);
    // The model has a step at each power of two, and is linear in between, so bisection will do.
    Bytes same = least;
    Bytes other = std::bit_ceil(least + 1);
    if (choice_at(other - 1) == choice) same = other - 1;
    while (other - same > 1) {
      const Bytes middle = same + (other - same) / 2;
      (choice_at(middle) == choice ? same : other) = middle;
    }
    append_nccl_row(rows, {least, same, choice});
  }
  rows.back().max_bytes = INT64_MAX;
  return rows;
}

// -1 matches any number of nodes or ranks.
std::string nccl_lines(Operation operation, const std::vector<NcclRow>& rows, int nodes = -1,
                       int ranks = -1) {
  static const std::map<std::string_view, std::string_view> spellings{
      {"bcast", "broadcast"},
      {"reduce_scatter", "reducescatter"},
      {"collnetdirect", "collnet_direct"},
      {"collnetchain", "collnet_chain"},
      {"nvlstree", "nvls_tree"}};
  const auto spelled = [](std::string_view name) {
    return spellings.contains(name) ? spellings.at(name) : name;
  };
  std::string text;
  for (const auto& [least, most, choice] : rows) {
    text += fmt::format("{},{},{},{},{},{},{},{}\n", spelled(name_of(operation)), least, most,
                        spelled(choice.algorithm),
                        protocol_names().at(static_cast<std::size_t>(choice.protocol)),
                        choice.channels, nodes, ranks);
  }
  return text;
}

// The rows for the job's operation and rank count, at the sizes where a choice beats NCCL's own.
std::vector<NcclRow> nccl_tuned_rows(const std::vector<Tuned>& choices, const Job& job) {
  std::vector<NcclRow> rows;
  for (const Tuned& tuned : choices) {
    if (tuned.default_point.job.operation == job.operation &&
        tuned.default_point.job.ranks() == job.ranks() &&
        tuned.best.variant.name() != tuned.default_point.variant.name())
      append_nccl_row(rows, {tuned.default_point.job.bytes(), tuned.max_bytes, tuned.best.nccl});
  }
  return rows;
}

SelectionTable selection_table(const std::vector<Tuned>& choices) {
  const auto rule_of = [](const Tuned& tuned) {
    const Bytes size = tuned.default_point.job.bytes();
    return SelectionTable::Rule{size, tuned.keeps_variant ? tuned.max_bytes : size,
                                tuned.best.variant.name()};
  };
  SelectionTable table;
  for (std::size_t index = 0; index < choices.size();) {
    const Job& job = choices[index].default_point.job;
    SelectionTable::Rule rule = rule_of(choices[index]);
    for (++index; index < choices.size() && !starts_scale(choices, index); ++index) {
      const SelectionTable::Rule next = rule_of(choices[index]);
      if (next.variant != rule.variant || next.min_bytes != rule.max_bytes + 1) break;
      rule.max_bytes = next.max_bytes;
    }
    table.add(job.operation, {job.ranks(), job.nodes}, std::move(rule));
  }
  return table;
}

// NCCL's example tuner plug-in takes the first row that matches a call and that NCCL has not ruled
// out. If no row applies, the call gets only one channel, and a row cannot leave the algorithm to
// NCCL. So every collective gets rows that repeat NCCL's own choices, and a last row that NCCL can
// always run.
std::string nccl_tuner_file(const TuningPlan& tuning, const std::vector<Tuned>& choices,
                            std::string_view comment) {
  constexpr std::size_t longest_comment = 200;  // as a line must be under 256 bytes
  std::string text = fmt::format(
      "# {}\n# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n",
      comment.substr(0, longest_comment));
  std::map<int, sim::Point> scales;
  for (const Tuned& tuned : choices)
    scales.emplace(tuned.default_point.job.ranks(), tuned.default_point);
  using enum Operation;
  for (const Operation operation : {allreduce, allgather, reduce_scatter, bcast, reduce}) {
    for (auto& [ranks, point] : scales) {
      point.job.operation = operation;
      const int nodes = CandidateGenerator(tuning, point).nccl_nodes();
      if (const std::vector<NcclRow> rows = nccl_tuned_rows(choices, point.job); !rows.empty())
        text += "# Tuned\n" + nccl_lines(operation, rows, nodes, ranks);
      const std::vector<NcclRow> defaults = nccl_default_rows(tuning, point);
      text += ranks != scales.rbegin()->first
                  ? "# NCCL's own choices\n" + nccl_lines(operation, defaults, nodes, ranks)
                  : fmt::format("# NCCL's own choices on {} ranks, for any other call\n{}", ranks,
                                nccl_lines(operation, defaults));
    }
    text += nccl_lines(operation, {{0, INT64_MAX, {"ring"}}});
  }
  return text;
}

}  // namespace

// Rules can use a job's size directly: for every operation that can be tuned, Open MPI looks a rule
// up by the largest buffer of one rank.
TunedRules open_mpi_rules(const std::vector<Tuned>& choices) {
  const auto fields = [](const TunedChoice& choice) {
    return std::tie(choice.algorithm, choice.fanout, choice.segment);
  };
  TunedRules file;
  for (std::size_t index = 0; index < choices.size(); ++index) {
    const Tuned& tuned = choices[index];
    const Job& job = tuned.default_point.job;
    std::vector<TunedRules::Block>& blocks = file.blocks[job.operation];
    if (starts_scale(choices, index))
      blocks.push_back({.min_ranks = job.ranks(), .max_ranks = job.ranks()});
    if (tuned.best.rule.algorithm == 0) continue;
    std::vector<TunedRules::Rule>& rules = blocks.back().rules;
    if (!rules.empty() && rules.back().max_bytes + 1 == job.bytes() &&
        fields(rules.back().choice) == fields(tuned.best.rule)) {
      rules.back().max_bytes = tuned.max_bytes;
    } else {
      rules.push_back({job.bytes(), tuned.max_bytes, tuned.best.rule});
    }
  }
  return file;
}

std::string tuning_file(Target target, const TuningPlan& tuning,
                        const std::vector<Tuned>& choices) {
  const std::string comment = fmt::format(
      "Written by collsim tune for {}, with {} on a node.",
      printable(tuning.source.cluster->system().name),
      counted(static_cast<std::size_t>(tuning.source.points.front().job.ranks_per_node), "rank"));
  if (target == Target::nccl) return nccl_tuner_file(tuning, choices, comment);
  if (target == Target::collsim) return selection_table(choices).text(comment);
  // In Open MPI 5 the han component outranks tuned, so the rules apply only with han disabled.
  constexpr std::string_view usage =
      "mpirun --mca coll ^han --mca coll_tuned_use_dynamic_rules 1 --mca "
      "coll_tuned_dynamic_rules_filename FILE";
  return write_tuned_rules(open_mpi_rules(choices),
                           fmt::format("{}\n# Use it with: {}", comment, usage));
}

}  // namespace collsim::studies
