#include "reports/replay_report.hpp"

#include <algorithm>
#include <span>

#include "reports/table.hpp"
#include "reports/training_report.hpp"

namespace collsim::reports {
namespace {

// In seconds.
struct Split {
  double total = 0;
  double computation = 0;
  double exposed = 0;
  double overlapped = 0;
  double idle = 0;
};

// Means over the ranks, within a run that lasts for `total`.
Split split_of(std::span<const replay::RankTimes> ranks, Time total) {
  Split split{to_seconds(total)};
  const auto share = [&](Time time) {
    return to_seconds(time) / static_cast<double>(ranks.size());
  };
  for (const replay::RankTimes& rank : ranks) {
    split.computation += share(rank.computation);
    split.exposed += share(rank.exposed);
    split.overlapped += share(rank.overlapped);
    split.idle += share(total - rank.computation - rank.exposed);
  }
  return split;
}

Record joined(Record record, const Split& split, const Record& more = {}) {
  record.insert(record.end(), {{"time_us", split.total * 1e6},
                               {"compute_us", split.computation * 1e6},
                               {"exposed_us", split.exposed * 1e6},
                               {"overlapped_us", split.overlapped * 1e6},
                               {"idle_us", split.idle * 1e6}});
  record.insert(record.end(), more.begin(), more.end());
  return record;
}

Value ratio(double above, double below) { return below > 0 ? Value(above / below) : Value(); }

Record job_record(const plan::ReplayResults& results, const plan::ReplayedJob& job) {
  const replay::Outcome& outcome = job.outcome;
  const double seconds = to_seconds(outcome.finish());
  const replay::HplShape shape = job.hpl.value_or(replay::HplShape{});
  const auto of_hpl = [&](std::int64_t value) { return job.hpl ? Value(value) : Value(); };
  Record record =
      joined({{"job", job.name}, {"system", results.backend}, {"ranks", outcome.ranks.size()}},
             split_of(outcome.ranks, outcome.finish()),
             {{"messages", outcome.traffic.messages},
              {"payload_bytes", outcome.traffic.payload_bytes},
              {"alone_us", job.alone ? Value(to_seconds(*job.alone) * 1e6) : Value()},
              {"slowdown", ratio(seconds, to_seconds(job.alone.value_or(Time{})))},
              {"n", of_hpl(shape.n)},
              {"nb", of_hpl(shape.nb)},
              {"p", of_hpl(shape.p)},
              {"q", of_hpl(shape.q)},
              {"bcast", of_hpl(shape.bcast)},
              {"depth", of_hpl(shape.depth)},
              {"gflops", job.hpl ? ratio(shape.flops() / 1e9, seconds) : Value()},
              {"rank_flops_per_s", job.flop_rate ? Value(job.flop_rate->per_second) : Value()},
              {"shortcuts", unless_empty(outcome.shortcuts)}});
  std::ranges::copy(training_fields(job), std::back_inserter(record));
  return record;
}

void add_collective_records(const plan::ReplayedJob& job, std::vector<Record>& records) {
  std::vector<replay::Row> rows = job.outcome.rows;
  const auto per_member = [](const replay::Row& row) {
    return row.seconds / static_cast<double>(row.members);
  };
  std::erase_if(rows, [](const replay::Row& row) { return row.calls == 0; });
  std::ranges::stable_sort(rows, std::greater{}, per_member);
  for (const replay::Row& row : rows) {
    records.push_back({{"job", job.name},
                       {"group", row.group},
                       {"operation", row.operation},
                       {"algorithm", row.algorithm},
                       {"ranks", std::int64_t{row.group_size}},
                       {"calls", row.calls},
                       {"bytes", row.bytes},
                       {"time_us", per_member(row) * 1e6}});
  }
}

// With more digits of a time under 10 s than HPL prints.
std::string hpl_table(const std::vector<plan::ReplayedJob>& jobs) {
  std::string text = fmt::format("{:<8}{:>12} {:>5} {:>5} {:>5} {:>18} {:>22}\n{:-<80}\n", "T/V",
                                 "N", "NB", "P", "Q", "Time", "Gflops", "");
  for (const plan::ReplayedJob& job : jobs) {
    const replay::HplShape shape = job.hpl.value_or(replay::HplShape{});
    const double seconds = to_seconds(job.outcome.finish());
    text += fmt::format("{:<9}{:>11} {:>5} {:>5} {:>5} {:>18.{}f} {:>22.4e}\n", job.name, shape.n,
                        shape.nb, shape.p, shape.q, seconds, seconds < 10 ? 4 : 2,
                        shape.flops() / 1e9 / seconds);
  }
  return text + '\n';
}

std::string format_flop_rate(FlopRate rate) {
  const Names prefixes{"", "k", "M", "G", "T"};
  std::size_t power = 0;
  for (; rate.per_second >= 1000 && power + 1 < prefixes.size(); ++power) rate.per_second /= 1000;
  return fmt::format("{:g} {}flop/s", rate.per_second, prefixes[power]);
}

std::string conditions_of(const plan::ReplayResults& results, bool is_measured) {
  const std::string_view memory = results.memory == Memory::gpu ? "GPU memory" : "host memory";
  if (is_measured) return fmt::format(": measured, {}", memory);
  const plan::ReplayedJob& first = results.jobs.front();
  if (!first.machine) return "";
  if (results.nodes_used == 0) return fmt::format(": {}", memory);
  std::size_t ranks = first.alone ? 0 : first.outcome.ranks.size();
  for (const plan::ReplayedJob& job : results.jobs)
    ranks += job.alone ? job.outcome.ranks.size() : 0;
  const auto nodes = static_cast<std::size_t>(results.nodes_used);
  const auto per_node = static_cast<std::size_t>(first.machine->shape().ranks_per_node);
  return fmt::format(": {} of {}{}, {}", counted(nodes, "node"),
                     nodes * per_node == ranks ? "" : "up to ", counted(per_node, "rank"), memory);
}

Names hidden_fields(const std::vector<plan::ReplayedJob>& jobs) {
  Names hidden{"system", "n", "nb", "p", "q", "bcast", "depth", "gflops", "rank_flops_per_s"};
  if (std::ranges::all_of(
          jobs, [](const plan::ReplayedJob& job) { return job.outcome.shortcuts.empty(); }))
    hidden.emplace_back("shortcuts");
  for (const Field& field : training_fields(jobs.front())) hidden.push_back(field.name);
  if (jobs.size() == 1) hidden.emplace_back("job");
  if (!jobs.front().alone) hidden.insert(hidden.end(), {"alone_us", "slowdown"});
  return hidden;
}

std::string training_summaries(const std::vector<plan::ReplayedJob>& jobs) {
  std::string text;
  for (const plan::ReplayedJob& job : jobs) {
    if (!job.training) continue;
    if (jobs.size() > 1) text += fmt::format("\n# {}\n", printable(job.name));
    text += training_summary(*job.training, job.outcome);
  }
  return text;
}

std::string tables_of(const plan::ReplayResults& results, bool is_measured,
                      std::optional<Rows> rows) {
  const std::vector<plan::ReplayedJob>& jobs = results.jobs;
  const bool is_hpl = jobs.front().hpl.has_value();
  const Names hidden = hidden_fields(jobs);
  const std::string subject =
      jobs.size() > 1 ? counted(jobs.size(), "job") : printable(jobs.front().name);
  std::string text = fmt::format("# {} on {}{}\n", is_hpl ? "HPL" : subject,
                                 printable(results.backend), conditions_of(results, is_measured));
  for (const plan::ReplayedJob& job : std::span(jobs).first(is_hpl ? 1 : jobs.size())) {
    if (job.flop_rate)
      text += fmt::format("# Each rank{} computes at {}\n",
                          is_hpl || jobs.size() == 1 ? "" : " of " + printable(job.name),
                          format_flop_rate(*job.flop_rate));
  }
  if (is_hpl && !rows) text += hpl_table(jobs);
  const bool trains = std::ranges::any_of(
      jobs, [](const plan::ReplayedJob& job) { return job.training.has_value(); });
  const TimeUnit unit = trains ? TimeUnit::seconds : TimeUnit::microseconds;
  if (rows || !trains || jobs.size() > 1)
    text += table_of(records_of(results, rows.value_or(Rows::job)), hidden, unit);
  if (!rows) text += training_summaries(jobs);
  if (!rows && (!is_hpl || jobs.size() == 1)) {
    const std::string collectives = table_of(records_of(results, Rows::collective), hidden, unit);
    text += collectives.empty() ? "" : '\n' + collectives;
  }
  return text;
}

}  // namespace

std::vector<Record> records_of(const plan::ReplayResults& results, Rows rows) {
  std::vector<Record> records;
  for (const plan::ReplayedJob& job : results.jobs) {
    if (rows == Rows::job) records.push_back(job_record(results, job));
    if (rows == Rows::collective) add_collective_records(job, records);
    for (std::size_t rank = 0; rows == Rows::rank && rank < job.outcome.ranks.size(); ++rank) {
      const std::span times(&job.outcome.ranks[rank], 1);
      records.push_back(
          joined({{"job", job.name}, {"rank", rank}}, split_of(times, times.front().finish)));
    }
  }
  return records;
}

void report_replay(const plan::ReplayResults& results, bool is_measured, std::optional<Rows> rows,
                   const ReplayExplanations* explanations, Output& output) {
  if (output.wants_text()) {
    output.write(tables_of(results, is_measured, rows));
    if (explanations != nullptr) output.write(explanations->in_words());
  }
  std::vector<Record> records = records_of(results, rows.value_or(Rows::job));
  for (std::size_t row = 0; row < records.size(); ++row) {
    if (explanations != nullptr && rows.value_or(Rows::job) == Rows::job)
      std::ranges::copy(explanations->fields_of(results.jobs[row]),
                        std::back_inserter(records[row]));
  }
  output.set_rows(records);
}

}  // namespace collsim::reports
