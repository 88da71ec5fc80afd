#include "traces/formats/goal_labels.hpp"

#include <algorithm>

#include "models/base/errors.hpp"

namespace collsim::replay {
namespace {

constexpr unsigned bits_of_character = 7;
constexpr std::size_t longest_short_label = 9;
constexpr std::uint64_t first_long_code = std::uint64_t{1} << 63U;

}  // namespace

GoalLabels::Code GoalLabels::code_of(std::string_view label) {
  if (label.size() > longest_short_label ||
      !std::ranges::all_of(label, [](char each) { return each > ' ' && each <= '~'; }))
    return long_labels_.try_emplace(std::string(label), first_long_code + long_labels_.size())
        .first->second;
  Code code = 0;
  for (const char each : label) code = code << bits_of_character | static_cast<Code>(each);
  return code;
}

std::string GoalLabels::name_of(Code code) const {
  for (const auto& [label, its_code] : long_labels_) {
    if (its_code == code) return label;
  }
  std::string label;
  for (; code != 0; code >>= bits_of_character)
    label.insert(label.begin(), static_cast<char>(code % (1U << bits_of_character)));
  return label;
}

// Dependencies mostly name nearby labels, so the search starts around the last label found.
std::optional<Step> GoalLabels::find(Code code) {
  constexpr std::size_t reach = 16;
  std::span<const Definition> among = steps_;
  const std::size_t first = last_found_ - std::min(last_found_, reach);
  const auto near = among.subspan(first, std::min(2 * reach, among.size() - first));
  if (!near.empty() && near.front().code <= code && code <= near.back().code) among = near;
  const auto found = std::ranges::lower_bound(among, code, {}, &Definition::code);
  if (found == among.end() || found->code != code) return std::nullopt;
  last_found_ = static_cast<std::size_t>(&*found - steps_.data());
  return found->step;
}

std::vector<RankGraph::Dependency> GoalLabels::resolve(int rank, const Origin& origin,
                                                       const std::vector<TraceOp>& steps) && {
  if (!std::ranges::is_sorted(steps_)) std::ranges::sort(steps_);
  if (const auto twin = std::ranges::adjacent_find(steps_, {}, &Definition::code);
      twin != steps_.end()) {
    throw InputError("{}: rank {} has the label {} already, at line {}.",
                     origin.cite(steps[twin[1].step].line), rank, in_quotes(name_of(twin->code)),
                     steps[twin->step].line);
  }
  std::vector<RankGraph::Dependency> order;
  order.reserve(uses_.size());
  for (const Use& use : std::exchange(uses_, {})) {
    const auto step_of = [&](Code code) {
      if (const std::optional<Step> step = find(code)) return *step;
      throw InputError("{}: rank {} has no operation with the label {}.", origin.cite(use.line),
                       rank, in_quotes(name_of(code)));
    };
    const Step earlier = step_of(use.earlier);
    order.push_back({step_of(use.later),
                     use.on_start ? StepEvent::start_of(earlier) : StepEvent::end_of(earlier)});
  }
  return order;
}

}  // namespace collsim::replay
