#include "traces/formats/simgrid_line.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/drivers/replay_backend.hpp"
#include "models/base/errors.hpp"

namespace collsim::replay {
namespace {

// SimGrid's constants.
constexpr int any_source = -555;
constexpr int any_tag = -444;
constexpr int derived_type = -1;  // or MPI_DATATYPE_NULL, beside a count that is not used

constexpr Bytes unknown_type_size = UINT64_MAX;

// SimGrid's ids of the MPI datatypes, by their size on 64-bit Linux.
const std::vector<std::pair<Bytes, std::vector<int>>>& types_by_size() {
  static const std::vector<std::pair<Bytes, std::vector<int>>> types{
      {1, {2, 6, 8, 9, 16, 17, 21, 57}},
      {2, {3, 10, 18, 22, 46}},
      {4, {1, 5, 11, 15, 19, 23, 38, 39, 45, 47}},
      {8, {0, 4, 7, 12, 13, 20, 24, 25, 28, 29, 30, 33, 34, 35, 40, 42, 48, 52, 58, 59}},
      {16, {14, 26, 31, 32, 36, 37, 41, 43, 44, 49, 53}},
      {32, {27, 50}}};
  return types;
}

}  // namespace

std::optional<SimGridLine> SimGridLine::parse(std::string_view text) {
  SimGridLine line;
  line.words_ = words_of(trim(text.substr(0, text.find('#'))));
  if (line.words_.empty()) return std::nullopt;
  line.rank_ = static_cast<int>(line.whole("the rank", 0, max_ranks_in_job - 1));
  if (line.left() == 0) throw InputError("the line has no action.");
  line.action_ = lowercase(line.words_[line.next_++]);
  return line;
}

bool SimGridLine::has_only_zeros() const {
  return left() > 1 &&
         std::all_of(words_.end() - static_cast<std::ptrdiff_t>(left()), words_.end() - 1,
                     [](std::string_view word) { return word == "0"; });
}

double SimGridLine::number(std::string_view what) {
  if (left() == 0) throw InputError("{} lacks {}.", action_, what);
  const std::string_view word = words_[next_++];
  if (const auto value = number_in(word)) return *value;
  throw InputError("{} is {}, which is no number.", what, in_quotes(word));
}

std::int64_t SimGridLine::whole(std::string_view what, std::int64_t least, std::int64_t most) {
  const double value = number(what);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    throw InputError("{} is {}, but must be a whole number from {} to {}.", what,
                     in_quotes(words_[next_ - 1]), std::max<std::int64_t>(least, 0), most);
  }
  return static_cast<std::int64_t>(value);
}

double SimGridLine::amount(std::string_view what) {
  const double value = number(what);
  if (value < 0) throw InputError("{} is negative.", what);
  return value;
}

std::uint64_t SimGridLine::count(bool may_be_unknown) {
  const std::int64_t value = whole("a count", may_be_unknown ? INT32_MIN : 0, largest_size);
  return static_cast<std::uint64_t>(std::max<std::int64_t>(value, 0));
}

std::vector<std::uint64_t> SimGridLine::counts(int ranks) {
  if (std::cmp_less(left(), ranks))
    throw InputError("{} lacks a count for each of the {} ranks.", action_, ranks);
  std::vector<std::uint64_t> values(static_cast<std::size_t>(ranks));
  for (std::uint64_t& value : values) value = count();
  return values;
}

int SimGridLine::peer(int ranks) {
  const auto value = static_cast<int>(whole("the peer", no_process, INT32_MAX));
  if (value == any_source || value == -1) return drivers::any_rank;
  if (value != no_process && value != undefined && (value < 0 || value >= ranks)) {
    throw InputError("rank {} names rank {}, but the trace has only ranks 0 to {}.", rank_, value,
                     ranks - 1);
  }
  return value;
}

std::uint64_t SimGridLine::tag() {
  const std::int64_t value = whole("the tag", INT32_MIN, INT32_MAX);
  return value == any_tag ? drivers::any_tag : static_cast<std::uint32_t>(value);
}

int SimGridLine::root(int ranks) {
  return left() == 0 ? 0 : static_cast<int>(whole("the root", 0, ranks - 1));
}

Bytes SimGridLine::type_size(Bytes default_value) {
  if (left() == 0) return default_value;
  const std::int64_t type = whole("the datatype", INT32_MIN, INT32_MAX);
  if (type == derived_type) return unknown_type_size;
  for (const auto& [size, types] : types_by_size()) {
    if (std::ranges::count(types, type) > 0) return size;
  }
  throw InputError("the size of datatype {} is not known.", type);
}

void SimGridLine::require_end() const {
  if (left() > 0) throw InputError("{} has {} too many.", action_, counted(left(), "argument"));
}

Bytes bytes_in(std::uint64_t count, Bytes each) {
  if (each == unknown_type_size && count > 0)
    throw InputError(
        "datatype -1 is a derived one, whose size SMPI does not record. Record the program with "
        "basic datatypes.");
  if (each > 0 && count > largest_size / each)
    throw InputError("the size passes the limit of {}.", format_size(largest_size));
  return count * each;
}

}  // namespace collsim::replay
