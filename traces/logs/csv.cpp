// collsim's own CSV, as `sim` and `emu` write it or as a spreadsheet saves it again.
#include <algorithm>
#include <boost/tokenizer.hpp>

#include "models/base/units.hpp"
#include "traces/logs/reader.hpp"

namespace collsim::logs {
namespace {

using CsvCells = std::vector<std::string>;

struct CsvTable {
  char separator = ',';
  CsvCells names{};
  std::size_t decimals = 0;  // the most decimals seen in the last column
};

char csv_separator(std::string_view header) {
  return std::ranges::max({',', ';', '\t'}, {},
                          [&](char mark) { return std::ranges::count(header, mark); });
}

CsvCells csv_cells(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> syntax("", std::string(1, separator), "\"");
  CsvCells cells;
  for (const std::string& cell : boost::tokenizer(line, syntax)) cells.emplace_back(trim(cell));
  return cells;
}

// Trimming would take the tabs of empty cells at either end.
std::string csv_text(const Line& line, char separator) {
  return separator == '\t' ? std::string(line.untrimmed) : line.text;
}

CsvTable csv_header(const Reader& reader, const Line& line) {
  const char separator = csv_separator(line.text);
  CsvTable table{separator, csv_cells(lowercase(csv_text(line, separator)), separator)};
  const Hints& hints = reader.hints();
  Names missing;
  const auto need = [&](std::string_view name, bool is_optional) {
    const auto count = std::ranges::count(table.names, name);
    if (count > 1) reader.refuse(line.number, "the header has the column {} twice.", name);
    if (count == 0 && !is_optional) missing.push_back(name);
  };
  need("operation", hints.operation.has_value());
  need("library", hints.library.has_value());
  need("algorithm", hints.algorithm.has_value());
  need("nodes", hints.nodes || hints.ranks_per_node);
  need("ranks", hints.ranks.has_value());
  need("memory", hints.memory.has_value());
  need("timing", hints.timing.has_value());
  need("bytes", false);
  need("time_us", false);
  if (!missing.empty())
    reader.refuse(line.number,
                  "the header lacks {}.\n  Add such a column. All but bytes and time_us may also "
                  "follow the file's name, as in @memory=host.",
                  join(missing));
  return table;
}

double csv_microseconds(std::string_view cell) {
  const auto time = number_in(cell);
  if (!time)
    throw InputError(
        "is {}, which is not a number.{}", in_quotes(cell),
        contains(cell, ",") ? " Write a decimal point, and nothing between thousands." : "");
  return *time;
}

// Applies the `conditions` column. Returns the first condition that cannot be reproduced from the
// row alone, such as a random placement, or else "".
std::string_view apply_conditions(std::string_view conditions, Measurement& row) {
  constexpr std::string_view strided = "in blocks of ";
  for (const std::string_view condition : split_list(conditions)) {
    if (condition == "placed cyclically") {
      row.cyclic = true;
    } else if (condition == "cold") {
      row.is_cold = true;
    } else if (condition == "in place") {
      row.job.in_place = true;
    } else if (condition == "registered buffers") {
      row.nccl_buffers = NcclSettings::Buffers::registered;
    } else if (condition == "symmetric buffers") {
      row.nccl_buffers = NcclSettings::Buffers::symmetric;
    } else if (condition.starts_with(strided)) {
      row.stride_block = parse_size(condition.substr(strided.size()), BareNumber::is_bytes);
    } else if (!condition.starts_with("path ")) {
      return condition;
    }
  }
  return "";
}

void check_conditions(const Reader& reader, int line, const Measurement& row) {
  const Job& job = row.job;
  if (job.in_place && !traits_of(job.operation).has_in_place)
    reader.refuse(line, "the row is in place, but {} has no such form.", name_of(job.operation));
  if (row.stride_block != 0 && job.memory == Memory::gpu)
    reader.refuse(line, "the row is strided, which needs host memory.");
}

// The network of a libfabric provider such as "tcp;ofi_rxm". Empty for an RDMA provider.
std::string_view software_network(std::string_view provider, const Job& job) {
  const std::string core = lowercase(provider.substr(0, provider.find(';')));
  if (core == "tcp" || core == "net" || core == "sockets") return "TCP";
  // The ranks of one node are simulated over shared memory too.
  if ((core == "shm" || core == "sm2") && job.nodes > 1) return "shared memory";
  return core == "udp" ? "UDP" : "";
}

void note_adapters(Log& log, int line, const Job& job, std::optional<int> rails,
                   std::optional<int> stripes) {
  if (job.nodes == 1) return;
  if (rails) log.rails.try_emplace(*rails, line);
  if (stripes && job.memory == Memory::host) log.stripes.try_emplace(*stripes, line);
}

void read_csv_row(Reader& reader, int line, const CsvTable& table, const CsvCells& cells) {
  const auto cell = [&](std::string_view name) -> std::string_view {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(table.names, name) - table.names.begin());
    return column < cells.size() ? std::string_view(cells[column]) : "";
  };
  const auto required = [&](std::string_view name, const auto& parse) {
    return reading(fmt::format("{} {}", reader.at(line), name), [&] { return parse(cell(name)); });
  };
  const auto given = [&](std::string_view name, const auto& parse) {
    return cell(name).empty() ? std::nullopt : std::optional(required(name, parse));
  };
  if (!cell("wrong").empty() && number_in(cell("wrong")) != 0)
    reader.refuse(line, "the run failed: the count of wrong values is {}.",
                  in_quotes(cell("wrong")));

  if (!cell("overall_us").empty())
    reader.refuse(line, "the row is from --overlap, which cannot be compared.");
  Measurement row;
  if (const std::string_view unknown = required(
          "conditions", [&](std::string_view text) { return apply_conditions(text, row); });
      !unknown.empty()) {
    reader.warn_once(line, fmt::format("rows that were run {} are left out, as they do not say "
                                       "enough to simulate that run.",
                                       in_quotes(unknown)));
    return;
  }

  const Hints& hints = reader.hints();
  row.library = lowercase(cell("library"));
  row.transport = lowercase(cell("transport"));
  if (!cell("algorithm").empty()) row.algorithm = cell("algorithm");
  if (!hints.timing) row.timing = required("timing", parse_timing_name);
  row.in_flight = given("in_flight", [](std::string_view text) {
                    return static_cast<int>(parse_integer(text, 1, 1024));
                  }).value_or(1);
  row = reader.apply_hints(
      {.line = line,
       .operation = given("operation", parse_operation_name),
       .nodes = given("nodes", parse_rank_count),
       .ranks = given("ranks", parse_rank_count),
       .cyclic = row.cyclic ? std::optional(true) : std::nullopt,
       .memory = hints.memory ? given("memory", parse_memory_name)
                              : required("memory", parse_memory_name),
       .root = given("root",
                     [](std::string_view text) {
                       return static_cast<int>(parse_integer(text, 0, max_ranks));
                     })},
      row);

  Job& job = row.job;
  check_conditions(reader, line, row);
  if (const std::string_view network = software_network(cell("provider"), job); !network.empty())
    reader.log().software_networks.try_emplace(std::string(network), line);
  note_adapters(reader.log(), line, job, given("rails", parse_rank_count),
                given("stripes", parse_rank_count));
  const auto bytes = required("bytes", [&](std::string_view text) {
    if (text.empty() && job.operation == Operation::barrier) return Bytes{0};
    return static_cast<Bytes>(parse_integer(text, 0, largest_size));
  });
  const double time = required("time_us", csv_microseconds);
  if (time < 0) reader.refuse(line, "time_us is {}, which is below zero.", time);
  if (!hints.datatype && (bytes % 4 != 0 || traits_of(job.operation).point_to_point))
    job.datatype = Datatype::u8;
  if (traits_of(job.operation).blocked && count_for(job, bytes) == 0 && !hints.datatype &&
      std::cmp_greater_equal(bytes, job.ranks()))
    reader.warn_once(line,
                     "rows with less than one f32 for each rank are left out as empty. "
                     "@datatype=u8 would read them.");
  reader.add(row, line, static_cast<double>(bytes), time * 1e-6);
}

// Whether a last row with no line end can be trusted.
bool is_whole_csv_row(const CsvTable& table, const CsvCells& cells) {
  if (cells.size() < table.names.size()) return false;
  const std::string& last = table.names.back();
  if (last == "time_us") return table.decimals > 0 && decimals_in(cells.back()) >= table.decimals;
  if (last == "wrong" || last == "transport")
    return cells.back().size() >= (last == "wrong" ? 1 : 2);
  const Names used{"operation", "library", "algorithm", "nodes",
                   "ranks",     "bytes",   "root",      "in_flight"};
  return std::ranges::count(used, last) == 0;
}

}  // namespace

bool marks_csv(std::string_view line) {
  if (line.starts_with('#')) return false;
  const std::string text = lowercase(line);
  if (!contains(text, "bytes") && !contains(text, "time_us")) return false;
  const Names fields{"operation", "nodes", "ranks", "bytes", "time_us"};
  return std::ranges::count_if(csv_cells(text, csv_separator(text)), [&](const std::string& cell) {
           return std::ranges::count(fields, cell) > 0;
         }) >= 2;
}

void read_csv(Reader& reader) {
  CsvTable table;
  for (const Line& line : reader.lines()) {
    if (marks_csv(line.text)) {
      table = csv_header(reader, line);
      continue;
    }
    if (table.names.empty() || line.text.starts_with('#')) continue;
    CsvCells cells = csv_cells(csv_text(line, table.separator), table.separator);
    if (std::ranges::all_of(cells, &std::string::empty)) continue;
    if (cells.size() == 1 || (!line.is_ended && !is_whole_csv_row(table, cells))) {
      reader.leave_out(line);
      continue;
    }

    if (cells.size() != table.names.size())
      reader.refuse(line.number, "the row has {}, but the header has {}.{}",
                    counted(cells.size(), "cell"), table.names.size(),
                    cells.size() > table.names.size()
                        ? "\n  Write decimal points, and put quotes around a cell with a comma."
                        : "");
    table.decimals = std::max(table.decimals, decimals_in(cells.back()));
    read_csv_row(reader, line.number, table, cells);
  }
}

}  // namespace collsim::logs
