// HPL.dat: each line has its values first, and then any comment.
#include <algorithm>
#include <cmath>

#include "traces/workloads/hpl.hpp"

namespace collsim::replay {
namespace {

using Values = std::vector<int>;

class DatLines {
 public:
  explicit DatLines(Source& source) : source_(source) {}

  std::string_view next(std::string_view what) {
    is_unreadable_ = true;
    const auto line = source_.next_line();
    is_unreadable_ = false;
    if (line) return *line;
    throw InputError("the file is cut off: {} should follow this line.", what);
  }

  Values several(std::string_view what, std::size_t count, int least, int most) {
    const Names words = words_of(trim(next(what)));
    Values values;
    for (std::size_t index = 0; index < count; ++index) {
      const bool is_comment =
          index < words.size() && words[index].find_first_of("+-0123456789") != 0;
      if (index >= words.size() || is_comment)
        throw InputError("the line should begin with {} of {}, but has {}.",
                         counted(count, "value"), what, index);
      values.push_back(static_cast<int>(
          reading(what, [&] { return parse_integer(words[index], least, most); })));
    }
    return values;
  }
  int one(std::string_view what, int least, int most) {
    return several(what, 1, least, most).front();
  }
  std::size_t count(std::string_view what) {
    constexpr int max_values = 20;  // as in HPL
    return static_cast<std::size_t>(one(fmt::format("the number of {}", what), 1, max_values));
  }
  Values list(std::string_view what, int least, int most) {
    return several(what, count(what), least, most);
  }
  // True if Source itself threw, in which case the error already names the line.
  [[nodiscard]] bool is_unreadable() const { return is_unreadable_; }

 private:
  Source& source_;
  bool is_unreadable_ = false;
};

// Replaces each case with one copy for each value.
void vary(std::vector<HplCase>& cases, const Values& values, const auto& apply) {
  constexpr std::size_t max_cases = 100'000;
  if (cases.size() * values.size() > max_cases)
    throw InputError("the file passes the limit of {} combinations.", max_cases);
  for (const HplCase& earlier : std::exchange(cases, {})) {
    for (const int value : values) apply(cases.emplace_back(earlier), value);
  }
}

std::vector<HplCase> read_grids(DatLines& lines) {
  const bool is_column_major = lines.one("PMAP", 0, 1) == 1;
  const std::size_t grids = lines.count("grids");
  const Values ps = lines.several("P", grids, 1, max_ranks_in_job);
  const Values qs = lines.several("Q", grids, 1, max_ranks_in_job);
  std::vector<HplCase> cases;
  for (std::size_t grid = 0; grid < grids; ++grid) {
    if (ps[grid] > max_ranks_in_job / qs[grid])
      throw InputError("a grid of {} by {} passes the limit of {} ranks.", ps[grid], qs[grid],
                       max_ranks_in_job);
    cases.push_back({{.p = ps[grid], .q = qs[grid], .is_column_major = is_column_major},
                     is_column_major ? "WC" : "WR"});
  }
  return cases;
}

std::vector<HplCase> read_cases(DatLines& lines, bool replaces_bcast) {
  constexpr int largest_n = 100'000'000;
  constexpr int largest_nb = 16384;
  for (const std::string_view what :
       {"a title", "a title", "the output's name", "the output's device"})
    lines.next(what);
  const Values ns = lines.list("N", 1, largest_n);
  const Values nbs = lines.list("NB", 1, largest_nb);
  std::vector<HplCase> cases = read_grids(lines);
  lines.next("the threshold");
  const Values pfacts = lines.list("PFACT", 0, 2);
  const Values nbmins = lines.list("NBMIN", 1, INT32_MAX);
  const Values ndivs = lines.list("NDIV", 2, INT32_MAX);
  const Values rfacts = lines.list("RFACT", 0, 2);
  const Values bcasts = lines.list("BCAST", 0, 99);
  constexpr int last_netlib_bcast = 5;
  if (!replaces_bcast && std::ranges::max(bcasts) > last_netlib_bcast)
    throw InputError(
        "BCAST is {}, which each vendor's HPL defines in its own way. Choose the broadcast with "
        "--bcast, and add --non-blocking for rocHPL's MPI_Ibcast.",
        std::ranges::max(bcasts));
  const Values depths = lines.list("DEPTH", 0, INT32_MAX);
  const auto swap = static_cast<HplShape::Swap>(lines.one("SWAP", 0, 2));
  const int swap_threshold = lines.one("the swapping threshold", 0, INT32_MAX);

  const auto add_letter = [](HplCase& each, int kind) { each.code += "LCR"[kind]; };
  vary(cases, ns, [](HplCase& each, int n) { each.shape.n = n; });
  vary(cases, nbs, [](HplCase& each, int nb) { each.shape.nb = nb; });
  vary(cases, depths,
       [](HplCase& each, int depth) { each.code += std::to_string(each.shape.depth = depth); });
  vary(cases, bcasts,
       [](HplCase& each, int bcast) { each.code += std::to_string(each.shape.bcast = bcast); });
  vary(cases, rfacts, add_letter);
  vary(cases, pfacts, add_letter);
  vary(cases, nbmins, [](HplCase& each, int nbmin) { each.code += std::to_string(nbmin); });
  vary(cases, ndivs, [&](HplCase& each, int ndiv) {
    each.code.insert(each.code.find_last_of("LCR"), std::to_string(ndiv));
    each.shape.swap = swap;
    each.shape.swap_threshold = swap_threshold;
  });
  return cases;
}

}  // namespace

double HplShape::flops() const {
  const auto size = static_cast<double>(n);
  return (2.0 / 3 * size + 1.5) * size * size;
}

double HplShape::rough_messages() const {
  return static_cast<double>(n) * p *
         (std::log2(p) + static_cast<double>(q) / static_cast<double>(nb));
}

std::vector<HplCase> read_hpl_dat(Source& source, bool replaces_bcast) {
  DatLines lines(source);
  try {
    return read_cases(lines, replaces_bcast);
  } catch (const InputError& error) {
    if (lines.is_unreadable()) throw;
    // Lines are identified by position, so an extra line at the top first shows as a bad N.
    constexpr std::uint32_t line_of_n = 6;
    if (source.line() > line_of_n) throw source.blame(error);
    throw InputError(
        "{}\n  Exactly four lines come before the number of N: two titles, the output's name and "
        "its device.",
        source.blame(error).what());
  }
}

}  // namespace collsim::replay
