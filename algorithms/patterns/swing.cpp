#include "algorithms/patterns/swing.hpp"

#include <array>
#include <numeric>

#include "algorithms/patterns/negabinary.hpp"

namespace collsim {
namespace {

constexpr std::size_t max_rank_bits = 31;

// Bit s is the half that the coordinate keeps at turn s.
unsigned halves_kept(int coordinate, int length) {
  const unsigned code = negabinary::code_of(coordinate % 2 == 1 ? coordinate : -coordinate, length);
  return code ^ code >> 1U;
}

int coordinate_keeping(unsigned halves, int length) {
  for (unsigned above = halves >> 1U; above != 0; above >>= 1U) halves ^= above;
  const int value = negabinary::value_of(halves, length);
  return value % 2 == 1 ? value : (length - value) % length;
}

}  // namespace

Swing::Swing(int ranks, std::span<const int> grid, TorusPort port)
    : steps_(std::countr_zero(static_cast<unsigned>(ranks))), port_(port) {
  if (std::reduce(grid.begin(), grid.end(), 1, std::multiplies()) != ranks) return;
  for (unsigned stride = 1; const int length : grid)
    first_bits_ |= std::exchange(stride, stride * static_cast<unsigned>(length));
}

// Stops once `visit` returns false.
void Swing::for_each_step(const auto& visit) const {
  std::array<Step, max_rank_bits> fields{};
  std::size_t count = 0;
  for (unsigned rest = first_bits_; rest != 0; rest &= rest - 1) {
    const int first = std::countr_zero(rest);
    fields.at(count++) = {first, std::min(std::countr_zero(rest & (rest - 1)), steps_) - first, 0};
  }
  auto at = static_cast<std::size_t>(port_.first_dimension);
  for (int step = 0; step < steps_; ++at) {
    Step& field = fields.at(at % count);
    if (field.turn == field.bits) continue;
    if (!visit(step++, field)) return;
    ++field.turn;
  }
}

Swing::Step Swing::step_at(int step) const {
  Step found{0, steps_, step};
  if (first_bits_ == 1) return found;
  for_each_step([&](int index, Step each) {
    found = each;
    return index < step;
  });
  return found;
}

int Swing::mirrored(int coordinate, Step step) const {
  return port_.is_mirrored ? (step.length() - coordinate) % step.length() : coordinate;
}

int Swing::coordinate_of(int rank, Step step) const {
  return mirrored((rank >> step.first_bit) % step.length(), step);
}

int Swing::peer(int rank, int step) const {
  const Step along = step_at(step);
  const int own = coordinate_of(rank, along);
  const int other = negabinary::swing_peer(own, along.turn, along.length());
  return rank + (mirrored(other, along) - mirrored(own, along)) * (1 << along.first_bit);
}

int Swing::distance(int step) const {
  const Step along = step_at(step);
  const int ahead = negabinary::swing_peer(0, along.turn, along.length());
  return std::min(ahead, along.length() - ahead) << along.first_bit;
}

int Swing::place_of(int rank) const {
  unsigned place = 0;
  for_each_step([&](int /*index*/, Step step) {
    const unsigned halves = halves_kept(coordinate_of(rank, step), step.length());
    place = place << 1U | (halves >> static_cast<unsigned>(step.turn) & 1U);
    return true;
  });
  return static_cast<int>(place);
}

int Swing::rank_with(int place) const {
  int halves = 0;  // of each dimension, in its field
  int rank = 0;
  for_each_step([&](int index, Step step) {
    halves |= (place >> (steps_ - 1 - index) & 1) << (step.first_bit + step.turn);
    if (step.turn + 1 == step.bits) {
      const auto own = static_cast<unsigned>((halves >> step.first_bit) % step.length());
      rank |= mirrored(coordinate_keeping(own, step.length()), step) << step.first_bit;
    }
    return true;
  });
  return rank;
}

}  // namespace collsim
