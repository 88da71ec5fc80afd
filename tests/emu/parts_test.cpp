#include "algorithms/core/operations.hpp"
#include "emu/memory/reduction.hpp"
#include "emu/memory/reference.hpp"
#include "tests/support/support.hpp"

namespace collsim::test {
namespace {

template <class T>
T reduce(T left, T right, Datatype datatype, Op op) {
  T result{};
  emu::reduce_on_host(reinterpret_cast<std::byte*>(&result), reinterpret_cast<std::byte*>(&left),
                      reinterpret_cast<std::byte*>(&right), 1, datatype, op);
  return result;
}

TEST(Reduction, FollowsEachFormat) {
  // 1.5 and -2, then ties at the last bit, which go to the even neighbour.
  EXPECT_EQ(reduce<std::uint16_t>(0x3e00, 0xc000, Datatype::f16, Op::prod), 0xc200);
  EXPECT_EQ(reduce<std::uint16_t>(0x3fc0, 0xc000, Datatype::bf16, Op::sum), 0xbf00);
  EXPECT_EQ(reduce<std::uint16_t>(0x4380, 0x3f80, Datatype::bf16, Op::sum), 0x4380);
  EXPECT_EQ(reduce<std::uint16_t>(0x4381, 0x3f80, Datatype::bf16, Op::sum), 0x4382);
  EXPECT_EQ(reduce<std::uint8_t>(0x3c, 0xc0, Datatype::f8e4m3, Op::sum), 0xb0);
  EXPECT_EQ(reduce<std::uint8_t>(0x3e, 0xc0, Datatype::f8e5m2, Op::prod), 0xc2);
  EXPECT_EQ(reduce<std::uint8_t>(0x58, 0x38, Datatype::f8e4m3, Op::sum), 0x58);
  EXPECT_EQ(reduce<std::uint8_t>(0x59, 0x38, Datatype::f8e4m3, Op::sum), 0x5a);
  // As in NCCL, an 8-bit float saturates: 448 + 448 is 448.
  EXPECT_EQ(reduce<std::uint8_t>(0x7e, 0x7e, Datatype::f8e4m3, Op::sum), 0x7e);
  EXPECT_EQ(reduce<std::uint8_t>(0xff, 1, Datatype::i8, Op::min), 0xff);
  EXPECT_EQ(reduce<std::uint8_t>(0xff, 1, Datatype::u8, Op::min), 1);
  EXPECT_EQ(reduce<std::int32_t>(INT32_MAX, 1, Datatype::i32, Op::sum), INT32_MIN);
}

// In descending order, which the reference does not use, and with or without rank 0.
emu::Mismatch reduce_and_compare(const Job& job, int lowest_rank, bool rotates = false) {
  std::vector<std::byte> result(job.bytes());
  std::vector<std::byte> input(job.bytes());
  emu::fill_input(job, job.ranks() - 1, result);
  for (int rank = job.ranks() - 2; rank >= lowest_rank; --rank) {
    emu::fill_input(job, rank, input);
    emu::reduce_on_host(result.data(), result.data(), input.data(), job.count, job.datatype,
                        job.op);
  }
  if (rotates) std::ranges::rotate(result, result.begin() + std::ssize(result) / 4);
  return emu::compare_output(job, 0, result);
}

TEST(Reference, IsExactInAnyOrderAndSeesALostRankOrAMovedBlock) {
  for (const int ranks : {2, 7, 300}) {
    for (std::size_t datatype = 0; datatype < datatype_names().size(); ++datatype) {
      for (const Op op : {Op::sum, Op::prod, Op::min, Op::max}) {
        const Job job{
            .nodes = ranks, .count = 4000, .datatype = static_cast<Datatype>(datatype), .op = op};
        SCOPED_TRACE(fmt::format("{} {}", describe(job), name_of(op)));
        EXPECT_EQ(reduce_and_compare(job, 0).wrong, 0U);
        EXPECT_GT(reduce_and_compare(job, 1).wrong, 0U);
        EXPECT_GT(reduce_and_compare(job, 0, true).wrong, job.count / 2);
      }
    }
  }
}

TEST(Reference, SeesAShiftedBlock) {
  const Job job{.operation = Operation::bcast, .count = 20'000};
  std::vector<std::byte> data(job.bytes());
  emu::fill_input(job, 0, data);
  EXPECT_EQ(emu::compare_output(job, 0, data).wrong, 0U);
  std::copy_n(data.begin(), 40, data.begin() + std::ptrdiff_t{4} * 16'384);
  const emu::Mismatch mismatch = emu::compare_output(job, 0, data);
  EXPECT_EQ(mismatch.wrong, 10U);
  EXPECT_EQ(mismatch.first, 16'384U);
}

}  // namespace
}  // namespace collsim::test
