#include "algorithms/formats/counts_file.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/core/counts.hpp"
#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "models/base/input_file.hpp"

namespace collsim {
namespace {

constexpr std::int64_t largest_count = std::int64_t{1} << 38;

// Programs write whole numbers as 12.0 or 1.2e+01 too. But 12.000 may be twelve thousand.
std::uint64_t count_from(std::string_view word) {
  const double value = number_in(word).value_or(-1);
  if ((word.ends_with(".0") || word.find_first_of("eE") != std::string_view::npos) &&
      value == std::floor(value) && value >= 0 && value <= largest_count)
    return static_cast<std::uint64_t>(value);
  return static_cast<std::uint64_t>(parse_integer(word, 0, largest_count));
}

// A spreadsheet's #REF! does not start a comment.
std::string without_comment(std::string_view line) {
  return std::string(
      line.starts_with('#') ? "" : line.substr(0, std::min(line.find(" #"), line.find("\t# "))));
}

// A spreadsheet ends a row with separators, and may quote its cells.
std::vector<std::uint64_t> counts_on(std::string line) {
  std::ranges::replace(line, ';', ',');
  line.erase(line.find_last_not_of(", \t") + 1);
  std::vector<std::uint64_t> counts;
  if (line.empty()) return counts;
  for (std::string_view cell : split(line, ',')) {
    if (cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"'))
      cell = cell.substr(1, cell.size() - 2);
    if (trim(cell).empty()) throw InputError("is missing; write 0 for an empty block.");
    for (const std::string_view word : words_of(cell)) {
      if (word.size() == 3 && word.front() == '0')
        throw InputError("is {}.\n  Put nothing between thousands.", in_quotes(word));
      counts.push_back(count_from(word));
    }
  }
  return counts;
}

}  // namespace

CountsFile::CountsFile(const std::string& path) : name_(printable(path)) {
  const std::string text = read_text_file(path, Bytes{64} << 20);
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    const auto counts = reading(fmt::format("{}:{}: a count", name_, ++number),
                                [&] { return counts_on(without_comment(line)); });
    if (!counts.empty()) rows_.push_back({number, counts.size()});
    counts_.insert(counts_.end(), counts.begin(), counts.end());
  }
  if (counts_.empty()) throw InputError("{}:1: the file has no counts.", name_);
}

void CountsFile::require_shape(const Job& job) const {
  const auto ranks = static_cast<std::size_t>(job.ranks());
  const bool is_matrix = job.operation == Operation::alltoallv;
  const std::string wanted =
      is_matrix ? fmt::format("{} lines of {}, one line for each sender", ranks, ranks)
                : fmt::format("{}, one for each rank", ranks);
  const auto ragged =
      std::ranges::find_if(rows_, [&](const Row& row) { return row.counts != ranks; });
  if (is_matrix && rows_.size() > 1 && ragged != rows_.end())
    throw InputError("{}:{}: the line has {}, but alltoallv needs {}.", name_, ragged->line,
                     counted(ragged->counts, "count"), wanted);
  if (counts_.size() != (is_matrix ? ranks * ranks : ranks)) {
    throw InputError("{}:{}: the file has {}, but {} needs {}.", name_, rows_.back().line,
                     counted(counts_.size(), "count"), name_of(job.operation), wanted);
  }
}

void CountsFile::apply(Job& job, std::optional<std::uint64_t> largest) const {
  require_shape(job);
  const bool is_matrix = job.operation == Operation::alltoallv;
  job.counts = std::make_shared<detail::Counts>(counts_, job.ranks(), is_matrix);
  if (job.in_place && !job.counts->is_symmetric())
    throw InputError("{}: in place, each rank must get as much from each other as it sends to it.",
                     name_);
  if (const std::uint64_t given = job.counts->largest(); largest && given != 0) {
    __extension__ using Wide = unsigned __int128;
    std::vector<std::uint64_t> scaled = counts_;
    for (std::uint64_t& count : scaled)
      count = static_cast<std::uint64_t>(Wide{count} * *largest / given);
    job.counts = std::make_shared<detail::Counts>(scaled, job.ranks(), is_matrix);
  }
  job.count = job.counts->largest();
  if (job.count > largest_size / size_of(job.datatype))
    throw InputError("{}: a buffer would be past the limit of {}.", name_,
                     format_size(largest_size));
}

}  // namespace collsim
