#include "emu/memory/reference.hpp"

#include <bit>
#include <cstring>

#include "algorithms/check/specification.hpp"
#include "algorithms/core/operations.hpp"
#include "algorithms/core/routing.hpp"
#include "models/base/hash.hpp"

namespace collsim::emu {
namespace {

static_assert(std::endian::native == std::endian::little, "an element is the low bytes of a word");

// Inputs are periodic, so gigabytes are cheap to check. The period is prime, to differ from blocks.
constexpr std::uint64_t period = 8191;

bool is_signed(Datatype type) {
  return is_floating(type) || type == Datatype::i8 || type == Datatype::i32 ||
         type == Datatype::i64;
}

// Over many ranks, a sum of small values or an extreme would be equal for all elements, and hide a
// misplaced element. So only ranks with a low turn at an element contribute to it.
std::uint64_t turn_of(const Job& job, int rank, std::uint64_t index) {
  return (static_cast<std::uint64_t>(rank) + index) % static_cast<std::uint64_t>(job.ranks());
}

// Every partial result stays within the type's significand.
std::int64_t exact_float(const Job& job, std::uint64_t turn, std::uint64_t random) {
  const auto below = [&](std::uint64_t limit) {
    return static_cast<std::int64_t>((random >> 8U) % limit);
  };
  std::uint64_t largest = std::uint64_t{1} << 24U;
  if (job.datatype == Datatype::f16) largest = 2048;
  if (job.datatype == Datatype::bf16) largest = 256;
  if (job.datatype == Datatype::f8e4m3) largest = 16;
  if (job.datatype == Datatype::f8e5m2) largest = 8;
  // A combine's terms come from any ranks and offsets, so any number of them may have a low turn.
  if (job.operation == Operation::combine && job.op == Op::sum)
    return below(largest / static_cast<std::uint64_t>(routing_of(job).spec().top_k) + 1);
  if (job.operation == Operation::combine && job.op == Op::prod) return 1 - 2 * below(2);
  if (job.op == Op::prod) {
    const std::int64_t factor = turn == 0 || largest >= 256 ? 2 + below(2) : 2;
    return (turn < 5 ? factor : 1) * (random % 2 == 0 ? 1 : -1);
  }
  const std::uint64_t extreme = std::min<std::uint64_t>(largest, 255);
  if (job.op != Op::sum) return below(2 * extreme + 1) - static_cast<std::int64_t>(extreme);
  const std::uint64_t terms =
      std::min(static_cast<std::uint64_t>(job.ranks()), std::max<std::uint64_t>(largest / 16, 2));
  return turn < terms ? 1 + below(largest / terms) : 0;
}

// One input element, sign-extended to 64 bits.
std::uint64_t input_value(const Job& job, int rank, std::uint64_t index) {
  index %= period;
  const std::uint64_t turn = turn_of(job, rank, index);
  const bool is_extreme =
      traits_of(job.operation).reduces && (job.op == Op::min || job.op == Op::max);
  const std::uint64_t random = hash_mix(hash_mix(index, 0), is_extreme && turn >= 16 ? 0 : turn);
  if (!traits_of(job.operation).reduces) return random;
  if (is_floating(job.datatype)) return static_cast<std::uint64_t>(exact_float(job, turn, random));
  // Even factors would soon make every product 0.
  const std::uint64_t unused = 64 - 8 * size_of(job.datatype);
  const std::uint64_t top = (job.op == Op::prod ? random | 1U : random) << unused;
  return is_signed(job.datatype)
             ? static_cast<std::uint64_t>(static_cast<std::int64_t>(top) >> unused)
             : top >> unused;
}

std::uint64_t reduced(const Job& job, std::uint64_t a, std::uint64_t b) {
  if (job.op == Op::sum) return a + b;
  if (job.op == Op::prod) return a * b;
  const bool less =
      is_signed(job.datatype) ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  return less == (job.op == Op::min) ? a : b;
}

std::uint64_t bits_of(const Job& job, std::uint64_t value) {
  if (!traits_of(job.operation).reduces || !is_floating(job.datatype) || value == 0) return value;
  const auto whole = static_cast<std::int64_t>(value);
  const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(whole));
  const auto narrowed = [&](unsigned exponent_bits, unsigned mantissa_bits) {
    const unsigned bias = (1U << (exponent_bits - 1)) - 1;
    return (single >> 31U << (exponent_bits + mantissa_bits)) |
           (((single & 0x7fffffffU) - ((127U - bias) << 23U)) >> (23 - mantissa_bits));
  };
  switch (job.datatype) {
    case Datatype::f8e4m3:
      return narrowed(4, 3);
    case Datatype::f8e5m2:
      return narrowed(5, 2);
    case Datatype::f16:
      return narrowed(5, 10);
    case Datatype::bf16:
      return single >> 16U;
    case Datatype::f32:
      return single;
    default:
      return std::bit_cast<std::uint64_t>(static_cast<double>(whole));
  }
}

// The first period of `count` elements.
template <class ValueAt>
std::vector<std::byte> pattern_of(const Job& job, std::uint64_t count, const ValueAt& value_at) {
  const std::size_t width = size_of(job.datatype);
  std::vector<std::byte> pattern(std::min(count, period) * width);
  for (std::size_t index = 0; index * width < pattern.size(); ++index) {
    const std::uint64_t bits = bits_of(job, value_at(index));
    std::memcpy(&pattern[index * width], &bits, width);
  }
  return pattern;
}

void compare(std::span<const std::byte> held, const std::byte* wanted, std::size_t width,
             std::uint64_t first, Mismatch& mismatch) {
  if (std::memcmp(held.data(), wanted, held.size()) == 0) return;
  for (std::size_t at = 0; at < held.size(); at += width) {
    if (std::memcmp(&held[at], wanted + at, width) != 0 && mismatch.wrong++ == 0)
      mismatch.first = first + at / width;
  }
}

}  // namespace

void fill_input(const Job& job, int rank, std::span<std::byte> input) {
  const auto pattern =
      pattern_of(job, input.size() / size_of(job.datatype),
                 [&](std::uint64_t index) { return input_value(job, rank, index); });
  for (std::size_t at = 0; at < input.size(); at += pattern.size()) {
    std::memcpy(&input[at], pattern.data(), std::min(pattern.size(), input.size() - at));
  }
}

Mismatch compare_output(const Job& job, int rank, std::span<const std::byte> output) {
  const std::size_t width = size_of(job.datatype);
  Mismatch mismatch;
  for (const checking::Expected& range : checking::expected_output(job, rank)) {
    const auto pattern = pattern_of(job, range.end - range.first, [&](std::uint64_t index) {
      std::optional<std::uint64_t> result;
      for (const checking::Term& term : range.terms) {
        const std::uint64_t value = input_value(
            job, term.rank, range.first + index + static_cast<std::uint64_t>(term.shift));
        result = result ? reduced(job, *result, value) : value;
      }
      return result.value_or(0);
    });
    for (std::uint64_t at = range.first; at < range.end; at += period) {
      compare(output.subspan(at * width, std::min(period, range.end - at) * width), pattern.data(),
              width, at, mismatch);
    }
  }
  return mismatch;
}

}  // namespace collsim::emu
