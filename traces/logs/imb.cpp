// The Intel MPI Benchmarks: a section for each benchmark and number of processes.
#include <algorithm>

#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

struct ImbRow {
  int line = 0;
  double size = 0;
  double seconds = 0;
  int repetitions = 1;
};

struct ImbSection {
  int line = 0;
  std::optional<Operation> operation{};
  Datatype datatype = Datatype::u8;
  int processes = 0;
  int waiting = 0;
  Names columns{};
  std::vector<ImbRow> rows{};
};

std::optional<Operation> imb_operation(std::string_view name) {
  // The other point-to-point names are collsim's alone.
  const auto operation = find_operation(name);
  const bool is_shared =
      operation && (!traits_of(*operation).point_to_point || operation == Operation::pingpong ||
                    operation == Operation::sendrecv);
  return is_shared ? operation : std::nullopt;
}

void read_imb_row(Reader& reader, const Line& line, ImbSection& section) {
  if (holds(line.text, "out-of-mem") || holds(line.text, "time-out") ||
      holds(line.text, "int-overflow")) {
    reader.warn_once(line.number, "sizes that IMB gave up on (out-of-mem, time-out) are left out.");
    return;
  }
  const auto row = reader.numbers_on(line, section.columns.size(), 2);
  if (!row) return;
  const auto cell = [&](std::string_view name) -> std::optional<double> {
    const auto column = std::ranges::find(section.columns, name);
    if (column == section.columns.end()) return std::nullopt;
    return row->at(static_cast<std::size_t>(column - section.columns.begin()));
  };
  if (cell("defects").value_or(0) != 0)
    reader.refuse(line.number, "the run failed: IMB found wrong values (defects).");
  const auto time = cell("t_max[usec]") ? cell("t_max[usec]") : cell("t[usec]");
  if (!time) reader.refuse(line.number, "the table has no column t_max[usec] or t[usec].");
  section.rows.push_back(
      {line.number, cell("#bytes").value_or(0), *time * 1e-6,
       static_cast<int>(std::clamp(cell("#repetitions").value_or(1), 1.0, 1e6))});
}

void read_imb_line(Reader& reader, const Line& line, ImbSection& section) {
  const std::string_view text = line.text;
  if (holds(text, "#processes =")) {
    section.processes = count_in(word_after(text, "=")).value_or(0);
  } else if (holds(text, "additional process")) {
    section.waiting = count_in(word_after(text, "(")).value_or(0);
  } else if (holds(text, "#repetitions")) {
    section.columns = words_of(text);
  } else if (!section.columns.empty()) {
    read_imb_row(reader, line, section);
  } else if (resembles_row(text)) {
    reader.warn_once(line.number, "rows with no column names above them are left out.");
  }
}

std::vector<ImbSection> imb_sections(Reader& reader) {
  std::vector<ImbSection> sections;
  Datatype moved = Datatype::u8;
  Datatype reduced = Datatype::f32;
  bool is_open = false;
  for (const Line& line : reader.lines()) {
    const std::string_view text = line.text;
    if (holds(text, "MPI_Finalize") || holds(text, "MPI Benchmark")) {
      if (is_open && !holds(text, "MPI_Finalize")) reader.warn_of_cut(line.number);
      is_open = false;
    } else if (text.starts_with("# MPI_Datatype")) {
      Datatype& datatype = holds(text, "reductions") ? reduced : moved;
      datatype = mpi_datatype(word_after(text, ":")).value_or(datatype);
    } else if (text.starts_with("# Benchmarking") && line.is_ended) {
      const std::string_view name = word_after(text, "Benchmarking");
      const auto operation = imb_operation(name);
      if (!operation)
        reader.warn_once(line.number,
                         fmt::format("collsim has no operation like {}, so its rows are left out.",
                                     in_quotes(name)));
      sections.push_back(
          {line.number, operation, operation && traits_of(*operation).reduces ? reduced : moved});
      is_open = true;
    } else if (is_open && sections.back().operation) {
      read_imb_line(reader, line, sections.back());
    }
  }
  if (is_open) reader.warn_of_cut(reader.lines().back().number);
  std::erase_if(sections, [](const ImbSection& section) { return section.rows.empty(); });
  return sections;
}

// The layout that the hints describe: of all processes, or of those that took part.
Job imb_job(const Reader& reader, const std::vector<ImbSection>& sections) {
  const Hints& hints = reader.hints();
  int active = 0;
  int all = 0;
  for (const ImbSection& section : sections) {
    if (section.processes == 0) reader.refuse(section.line, "the section has no #processes line.");
    active = std::max(active, section.processes);
    all = std::max(all, std::min(section.processes + section.waiting, most_ranks));
  }
  if (!hints.nodes && all <= hints.ranks_per_node) return {.nodes = 1, .ranks_per_node = all};
  const Stated stated{.line = sections.front().line,
                      .operation = hints.operation.value_or(Operation::barrier),
                      .ranks = hints.ranks == active ? active : all};
  return reader.settle(stated, {}).job;
}

}  // namespace

bool marks_imb(std::string_view line) {
  return line.starts_with("# Benchmarking ") ||
         (line.starts_with('#') && holds(line, "Intel") && holds(line, "MPI Benchmark"));
}

void read_imb(Reader& reader) {
  const std::vector<ImbSection> sections = imb_sections(reader);
  if (sections.empty()) return;
  const Job whole = imb_job(reader, sections);
  Hints hints = reader.hints();
  hints.nodes = hints.ranks = hints.ranks_per_node = std::nullopt;
  const bool is_cyclic = hints.cyclic.value_or(false);
  int most_nodes = 0;

  // A section runs on the job's first ranks.
  for (const ImbSection& section : sections) {
    const int ranks = section.processes;
    const int nodes =
        is_cyclic ? std::min(ranks, whole.nodes) : (ranks - 1) / whole.ranks_per_node + 1;
    most_nodes = std::max(most_nodes, nodes);
    if (nodes > 1 && ranks % (is_cyclic ? nodes : whole.ranks_per_node) != 0) {
      reader.warn_once(
          section.line,
          fmt::format("{} processes fill {} nodes unevenly, so their rows are left out.", ranks,
                      nodes));
      continue;
    }
    Measurement result;
    result.job.datatype = section.datatype;
    result.library = some_mpi;
    // Only collectives have a barrier between repetitions.
    if (section.operation == Operation::sendrecv) result.timing = Timing::queued;
    result = reader.settle(
        {.line = section.line, .operation = section.operation, .nodes = nodes, .ranks = ranks},
        result, hints);
    for (const ImbRow& row : section.rows) {
      result.queued_calls = row.repetitions;
      reader.add(result, row.line, mpi_bytes(result.job, row.size), row.seconds);
    }
  }
  if (most_nodes < reader.hints().nodes && !is_cyclic)
    reader.warn(sections.front().line,
                fmt::format("the processes that took part are taken to be on {} of the {} nodes. "
                            "If ranks went round the nodes, add @placement=cyclic.",
                            most_nodes, whole.nodes));
}

}  // namespace collsim::logs
