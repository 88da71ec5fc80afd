// The Intel MPI Benchmarks: a section for each benchmark and number of processes.
#include <algorithm>
#include <numeric>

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
  Memory memory = Memory::host;
  bool prints_blocks = false;  // a reduce-scatter's size is per rank, not the whole vector
  int processes = 0;
  bool is_mapped = false;
  std::vector<int> rank_order{};  // with -map, the world rank of each process
  int waiting = 0;
  Names columns{};
  std::vector<ImbRow> rows{};
};

std::optional<Operation> imb_operation(std::string_view name) {
  // Of collsim's point-to-point operations, IMB has only pingpong and sendrecv.
  const auto operation = find_operation(name);
  const bool is_shared =
      operation && (!traits_of(*operation).point_to_point || operation == Operation::pingpong ||
                    operation == Operation::sendrecv);
  return is_shared ? operation : std::nullopt;
}

// True since IMB 2019 Update 2. Unset if the title has no version.
std::optional<bool> imb_prints_blocks(std::string_view title) {
  for (std::string_view word : words_of(text_after(title, "Benchmark"))) {
    if (word.starts_with('V')) word.remove_prefix(1);
    const auto major = count_in(word.substr(0, word.find_first_of(".,")));
    if (!major) continue;
    if (*major != 2019) return *major > 2019;
    const std::string_view update =
        contains(word, ".") ? text_after(word, ".") : word_after(title, "Update");
    return count_in(update.substr(0, update.find_first_of(".,"))) >= 2;
  }
  return std::nullopt;
}

void read_imb_row(Reader& reader, const Line& line, ImbSection& section) {
  if (contains(line.text, "out-of-mem") || contains(line.text, "time-out") ||
      contains(line.text, "int-overflow")) {
    reader.warn_once(line.number, "sizes that IMB gave up on (out-of-mem, time-out) are left out.");
    return;
  }
  const auto row = reader.numbers_on(line, section.columns.size(), 2);
  if (!row) return;
  const auto cell = [&](std::string_view name) -> std::optional<double> {
    const auto column = position_in(section.columns, {name});
    return column ? std::optional(row->at(*column)) : std::nullopt;
  };
  if (cell("defects").value_or(0) != 0)
    reader.refuse(line.number, "the run failed: IMB found wrong values (defects).");
  const auto time = cell("t_max[usec]") ? cell("t_max[usec]") : cell("t[usec]");
  if (!time) {
    reader.skip_table(section.line, "the table has no column t_max[usec] or t[usec]");
    return;
  }
  section.rows.push_back(
      {line.number, cell("#bytes").value_or(0), *time * 1e-6,
       static_cast<int>(std::clamp(cell("#repetitions").value_or(1), 1.0, 1e6))});
}

void read_imb_line(Reader& reader, const Line& line, ImbSection& section) {
  const std::string_view text = line.text;
  if (contains(text, "#processes =")) {
    const std::string_view count = word_after(text, "=");
    section.processes = count_in(count.substr(0, count.find(';'))).value_or(0);
    section.is_mapped = contains(text, "rank order");
  } else if (contains(text, "additional process")) {
    section.waiting = count_in(word_after(text, "(")).value_or(0);
  } else if (contains(text, "#repetitions")) {
    section.columns = words_of(text);
  } else if (!section.columns.empty()) {
    read_imb_row(reader, line, section);
  } else if (section.is_mapped && text.starts_with('#')) {
    for (const std::string_view word : words_of(text.substr(1))) {
      if (is_digits(word)) section.rank_order.push_back(count_in(word).value_or(0));
    }
  } else if (resembles_row(text)) {
    reader.warn_once(line.number, "rows with no column names above them are left out.");
  }
}

// What the lines above a run's first section say.
struct ImbPreamble {
  std::optional<bool> prints_blocks{};
  Memory memory = Memory::host;
  Datatype moved = Datatype::u8;
  Datatype reduced = Datatype::f32;
};

ImbSection imb_section_at(Reader& reader, const Line& line, const ImbPreamble& preamble) {
  const std::string_view name = word_after(line.text, "Benchmarking");
  auto operation = imb_operation(name);
  if (!operation) {
    reader.skip_table(line.number,
                      fmt::format("collsim has no operation like {}", in_quotes(name)));
  } else if (operation == Operation::reduce_scatter && !preamble.prints_blocks) {
    reader.skip_table(line.number,
                      "the sizes of Reduce_scatter depend on IMB's version, and the log lacks the "
                      "title that gives it (\"# Intel(R) MPI Benchmarks 2021.7\")");
    operation.reset();
  }
  return {line.number, operation,
          operation && traits_of(*operation).reduces ? preamble.reduced : preamble.moved,
          preamble.memory,
          operation == Operation::reduce_scatter && preamble.prints_blocks == true};
}

std::vector<ImbSection> imb_sections(Reader& reader) {
  std::vector<ImbSection> sections;
  ImbPreamble preamble;
  bool is_open = false;
  for (const Line& line : reader.lines()) {
    const std::string_view text = line.text;
    if (contains(text, "MPI_Finalize")) {
      is_open = false;
    } else if (contains(text, "MPI Benchmark")) {
      if (std::exchange(is_open, false)) reader.warn_of_cut(line.number);
      if (text.starts_with('#')) preamble = {.prints_blocks = imb_prints_blocks(text)};
    } else if (contains(text, "IMB-MPI1-GPU")) {
      const std::string_view kind = word_after(text, "-mem_alloc_type");
      preamble.memory = kind == "cpu" || kind == "host" ? Memory::host : Memory::gpu;
    } else if (text.starts_with("# MPI_Datatype")) {
      Datatype& datatype = contains(text, "reductions") ? preamble.reduced : preamble.moved;
      datatype = mpi_datatype(word_after(text, ":")).value_or(datatype);
    } else if (text.starts_with("# Benchmarking") && line.is_ended) {
      sections.push_back(imb_section_at(reader, line, preamble));
      is_open = true;
    } else if (is_open && sections.back().operation) {
      read_imb_line(reader, line, sections.back());
    }
  }
  if (is_open) reader.warn_of_cut(reader.lines().back().number);
  std::erase_if(sections, [](const ImbSection& section) { return section.rows.empty(); });
  return sections;
}

// A section runs on the job's first ranks, unless -map orders them otherwise.
std::vector<int> imb_nodes(const Reader& reader, const ImbSection& section, const Job& whole) {
  std::vector<int> ranks = section.rank_order;
  if (!section.is_mapped) {
    ranks.resize(static_cast<std::size_t>(section.processes));
    std::iota(ranks.begin(), ranks.end(), 0);
  } else if (std::ssize(ranks) != section.processes || std::ranges::max(ranks) >= whole.ranks()) {
    reader.refuse(section.line, "the rank order does not list {} of the job's {} ranks.",
                  section.processes, whole.ranks());
  }
  const bool is_cyclic = reader.hints().cyclic.value_or(false);
  for (int& rank : ranks) rank = is_cyclic ? rank % whole.nodes : rank / whole.ranks_per_node;
  return ranks;
}

// The layout that the hints describe: of all processes, or of those that took part.
Job imb_job(const Reader& reader, const std::vector<ImbSection>& sections) {
  const Hints& hints = reader.hints();
  int active = 0;
  int all = 0;
  for (const ImbSection& section : sections) {
    if (section.processes == 0) reader.refuse(section.line, "the section has no #processes line.");
    active = std::max(active, section.processes);
    all = std::max(all, std::min(section.processes + section.waiting, max_ranks));
  }
  if (!hints.nodes && all <= hints.ranks_per_node) return {.nodes = 1, .ranks_per_node = all};
  const TableInfo info{.line = sections.front().line,
                       .operation = hints.operation.value_or(Operation::barrier),
                       .ranks = hints.ranks == active ? active : all};
  return reader.apply_hints(info, {}).job;
}

}  // namespace

bool marks_imb(std::string_view line) {
  return line.starts_with("# Benchmarking ") ||
         (line.starts_with('#') && contains(line, "Intel") && contains(line, "MPI Benchmark"));
}

void read_imb(Reader& reader) {
  const std::vector<ImbSection> sections = imb_sections(reader);
  if (sections.empty()) return;
  const Job whole = imb_job(reader, sections);
  Hints hints = reader.hints();
  hints.nodes = hints.ranks = hints.ranks_per_node = std::nullopt;
  const bool is_cyclic = std::exchange(hints.cyclic, std::nullopt).value_or(false);
  int max_nodes = 0;

  for (const ImbSection& section : sections) {
    const int ranks = section.processes;
    const std::vector<int> node_of_rank = imb_nodes(reader, section, whole);
    const auto nodes = static_cast<int>(std::set(node_of_rank.begin(), node_of_rank.end()).size());
    max_nodes = std::max(max_nodes, nodes);
    const auto layout = even_layout(node_of_rank);
    if (!layout) {
      reader.skip_table(
          section.line,
          fmt::format("a section of {} processes fills {} nodes unevenly", ranks, nodes));
      continue;
    }
    Measurement result;
    result.job.datatype = section.datatype;
    result.job.memory = section.memory;
    result.library = some_mpi;
    // Only collectives have a barrier between repetitions.
    if (section.operation == Operation::sendrecv) result.timing = Timing::queued;
    result = reader.apply_hints({.line = section.line,
                                 .operation = section.operation,
                                 .nodes = nodes,
                                 .ranks = ranks,
                                 .cyclic = layout->cyclic},
                                result, hints);
    for (const ImbRow& row : section.rows) {
      result.queued_calls = row.repetitions;
      const double bytes =
          section.prints_blocks ? row.size * ranks : mpi_bytes(result.job, row.size);
      reader.add(result, row.line, bytes, row.seconds);
    }
  }
  if (max_nodes < reader.hints().nodes && !is_cyclic)
    reader.warn(sections.front().line,
                fmt::format("the processes that took part are taken to be on {} of the {} nodes. "
                            "If ranks went round the nodes, add @placement=cyclic.",
                            max_nodes, whole.nodes));
}

}  // namespace collsim::logs
