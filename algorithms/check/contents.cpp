#include "algorithms/check/contents.hpp"

#include <algorithm>
#include <boost/icl/interval_map.hpp>
#include <boost/icl/right_open_interval.hpp>

#include "algorithms/core/action.hpp"

namespace collsim::checking {

Value Value::input_of(int rank, std::int64_t shift) {
  Value value;
  value.sum_ =
      std::make_shared<Sum>(Sum{.terms = {{.rank = rank, .shift = shift}}, .doubled_at = {}});
  return value;
}

std::vector<Term> Value::terms() const {
  std::vector<Term> terms = sum_->terms;
  for (Term& term : terms) term.shift += shift_;
  return terms;
}

Value Value::moved(std::int64_t distance, std::optional<Where> where) const {
  Value value = *this;
  value.shift_ -= distance;
  if (where) value.written_at_ = where;
  return value;
}

Value Value::plus(const Value& other, Where where) const {
  const auto source = [](const Term& term) { return std::pair(term.rank, term.shift); };
  std::vector<Term> both;
  both.reserve(sum_->terms.size() + other.sum_->terms.size());
  std::ranges::merge(terms(), other.terms(), std::back_inserter(both), {}, source, source);

  Sum sum{.terms = {}, .doubled_at = doubled_at() ? doubled_at() : other.doubled_at()};
  sum.terms.reserve(both.size());
  for (const Term& term : both) {
    if (sum.terms.empty() || source(sum.terms.back()) != source(term)) {
      sum.terms.push_back(term);
      continue;
    }
    // Saturates, so that repeated doubling cannot wrap round to a right-looking count.
    sum.terms.back().times = std::min(sum.terms.back().times + term.times, std::uint64_t{1} << 62U);
    if (!sum.doubled_at) sum.doubled_at = where;
  }
  Value value;
  value.sum_ = std::make_shared<Sum>(std::move(sum));
  return value;
}

bool Value::operator==(const Value& other) const {
  const auto line = [](const Value& value) {
    return value.written_at_ ? value.written_at_->line() : 0;
  };
  return sum_ == other.sum_ && shift_ == other.shift_ && line(*this) == line(other);
}

Snapshot reduced(const Snapshot& left, const Snapshot& right, Where where) {
  Snapshot result;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    const std::uint64_t end = std::min(a->end, b->end);
    result.push_back({std::max(a->first, b->first), end, a->value.plus(b->value, where)});
    if (a->end == end) ++a;
    if (b->end == end) ++b;
  }
  return result;
}

using Interval = boost::icl::right_open_interval<std::uint64_t>;

struct Contents::Map
    : boost::icl::interval_map<std::uint64_t, Value, boost::icl::partial_absorber, std::less,
                               boost::icl::inplace_identity, boost::icl::inter_section, Interval> {
};

Contents::Contents() : map_(std::make_unique<Map>()) {}
Contents::Contents(Contents&&) noexcept = default;
Contents::~Contents() = default;

Snapshot Contents::read(const Buffer& buffer) const {
  Snapshot snapshot;
  if (buffer.empty()) return snapshot;
  const std::uint64_t offset = detail::BufferAccess::offset(buffer);
  std::uint64_t covered = 0;
  const auto extend = [&](std::uint64_t end, const Value& value) {
    if (end > covered) snapshot.push_back({std::exchange(covered, end), end, value});
  };
  const auto [first, last] = map_->equal_range(Interval(offset, offset + buffer.count()));
  for (auto piece = first; piece != last; ++piece) {
    extend(std::max(piece->first.lower(), offset) - offset, {});
    extend(std::min(piece->first.upper() - offset, buffer.count()),
           piece->second.moved(-static_cast<std::int64_t>(offset), std::nullopt));
  }
  extend(buffer.count(), {});
  return snapshot;
}

void Contents::write(const Buffer& buffer, const Snapshot& snapshot, std::optional<Where> where) {
  const std::uint64_t offset = detail::BufferAccess::offset(buffer);
  for (const Piece& piece : snapshot) {
    map_->set({Interval(offset + piece.first, offset + piece.end),
               piece.value.moved(static_cast<std::int64_t>(offset), where)});
  }
}

}  // namespace collsim::checking
