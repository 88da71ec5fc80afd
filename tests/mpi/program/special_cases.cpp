#include <algorithm>
#include <array>
#include <cmath>

#include "tests/mpi/program/parts.hpp"

namespace program {
namespace {

// Even ranks give plain ints, and odd ranks a datatype that is freed before the call completes.
void check_mixed_datatypes(const Place& place) {
  constexpr int count = 5;
  const bool is_plain = place.rank % 2 == 0;
  MPI_Datatype every_other = MPI_DATATYPE_NULL;
  MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  const Ints expected = ints(2 * count, [&](int index) {
    if (is_plain) return index < count ? index : -1;
    return index % 2 == 0 ? index / 2 : -1;
  });
  const int root = place.size - 1;
  Ints data = place.rank == root ? expected : ints(2 * count);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(data.data(), is_plain ? count : 1, is_plain ? MPI_INT : every_other, root, place.comm,
             &request);
  MPI_Type_free(&every_other);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect(data == expected);
}

// The sender's datatype has no gaps, but swaps its two elements.
void check_reordering_datatype(const Place& place) {
  const std::array lengths{1, 1};
  const std::array starts{1, 0};
  MPI_Datatype swapped = MPI_DATATYPE_NULL;
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_indexed(2, lengths.data(), starts.data(), MPI_INT, &swapped);
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Type_commit(&swapped);
  MPI_Type_commit(&pair);
  const std::array own{2 * place.rank + 1, 2 * place.rank};
  Ints all = ints(2 * place.size);
  MPI_Allgather(own.data(), 1, swapped, all.data(), 1, pair, place.comm);
  expect(all == ints(2 * place.size, [](int index) { return index; }));
  MPI_Type_free(&swapped);
  MPI_Type_free(&pair);
}

// Two elements of the type, from the numbers 0, 1, 2..., are `expected`. They also go back.
void expect_two_elements(const Place& place, MPI_Datatype type, const Ints& expected) {
  constexpr int room = 32;
  MPI_Type_commit(&type);
  const Ints numbers = ints(room, [](int index) { return index; });
  const auto count = static_cast<int>(expected.size());
  Ints packed = ints(count);
  MPI_Sendrecv(numbers.data(), 2, type, 0, 0, packed.data(), count, MPI_INT, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  expect(packed == expected);
  Ints unpacked = place.rank == 0 ? numbers : ints(room);
  MPI_Bcast(unpacked.data(), 2, type, 0, place.comm);
  for (const int index : expected) expect(unpacked[static_cast<std::size_t>(index)] == index);
  MPI_Type_free(&type);
}

// SMPI's own datatypes get all of these wrong.
void check_consecutive_elements(const Place& place) {
  const std::array ones{1, 1};
  const std::array descending{3, 0};
  const std::array offset{1, 3};
  const std::array sides{4, 4};
  const std::array parts{2, 2};
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_indexed(2, ones.data(), offset.data(), MPI_INT, &type);
  expect_two_elements(place, type, {1, 3, 4, 6});
  MPI_Type_create_subarray(2, sides.data(), parts.data(), ones.data(), MPI_ORDER_C, MPI_INT, &type);
  expect_two_elements(place, type, {5, 6, 9, 10, 21, 22, 25, 26});
  MPI_Type_indexed(2, ones.data(), descending.data(), MPI_INT, &inner);
  MPI_Type_contiguous(2, inner, &type);
  expect_two_elements(place, type, {3, 0, 7, 4, 11, 8, 15, 12});
  MPI_Type_dup(inner, &type);
  expect_two_elements(place, type, {3, 0, 7, 4});
  expect_two_elements(place, inner, {3, 0, 7, 4});
}

// Each rank's block becomes a column of a matrix, through a datatype whose extent is one element.
void check_resized_datatype(const Place& place) {
  constexpr int rows = 3;
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Datatype narrow = MPI_DATATYPE_NULL;
  MPI_Type_vector(rows, 1, place.size, MPI_INT, &column);
  MPI_Type_create_resized(column, 0, sizeof(int), &narrow);
  MPI_Type_commit(&narrow);
  const Ints own = ints(rows, [&](int row) { return row * place.size + place.rank; });
  Ints matrix = ints(rows * place.size);
  Ints other = matrix;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallgather(own.data(), rows, MPI_INT, matrix.data(), 1, narrow, place.comm, &request);
  MPI_Allgather(own.data(), rows, MPI_INT, other.data(), 1, narrow, place.comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  expect(other == ints(rows * place.size, [](int index) { return index; }));
  expect(matrix == other);
  MPI_Type_free(&narrow);
  MPI_Type_free(&column);
}

[[maybe_unused]] void check_absolute_addresses(const Place& place) {
  std::array values{place.rank, -1, place.rank + 5};
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(values.data(), addresses.data());
  MPI_Get_address(&values[2], &addresses[1]);
  const std::array lengths{1, 1};
  const std::array<MPI_Datatype, 2> types{MPI_INT, MPI_INT};
  MPI_Datatype both = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), addresses.data(), types.data(), &both);
  MPI_Type_commit(&both);
  MPI_Bcast(MPI_BOTTOM, 1, both, 0, place.comm);
  expect(values == std::array{0, -1, 5});
  MPI_Type_free(&both);
}

void check_extrema(const Place& place) {
  const bool is_first = place.rank == 0;
  const std::array own{is_first ? std::nan("") : 1, is_first ? 0.0 : -0.0, is_first ? -0.0 : 0.0,
                       -1.0 * place.rank};
  std::array<double, 4> most{};
  std::array<double, 4> least{};
  MPI_Allreduce(own.data(), most.data(), 4, MPI_DOUBLE, MPI_MAX, place.comm);
  MPI_Allreduce(own.data(), least.data(), 4, MPI_DOUBLE, MPI_MIN, place.comm);
  expect(std::isnan(most[0]) && !std::signbit(most[1]) && most[3] == 0);
  expect(std::isnan(least[0]) && std::signbit(least[2]) && least[3] == 1 - place.size);
}

void check_wide_elements(const Place& place) {
  struct Located {
    double value;
    int rank;
  };
  std::vector<Located> located(5000);
  for (int index = 0; Located & each : located)
    each = {static_cast<double>((place.rank + index++) % place.size), place.rank};
  MPI_Allreduce(MPI_IN_PLACE, located.data(), static_cast<int>(located.size()), MPI_DOUBLE_INT,
                MPI_MINLOC, place.comm);
  for (int index = 0; const Located& each : located)
    expect(each.value == 0 && (each.rank + index++) % place.size == 0);
  auto bits = static_cast<unsigned char>(1U << (static_cast<unsigned>(place.rank) % 8));
  MPI_Allreduce(MPI_IN_PLACE, &bits, 1, MPI_UNSIGNED_CHAR, MPI_BOR, place.comm);
  expect(bits == (1U << static_cast<unsigned>(std::min(place.size, 8))) - 1);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function
void keep_left(void* left, void* right, int* count, MPI_Datatype* /*type*/) {
  std::copy_n(static_cast<const int*>(left), *count, static_cast<int*>(right));
}

void check_non_commutative_operator(const Place& place) {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(keep_left, 0, &op);
  int first = -1;
  MPI_Allreduce(&place.rank, &first, 1, MPI_INT, op, place.comm);
#ifndef SMPI_H  // whose own allreduce ignores the order
  expect(first == 0);
#endif
  MPI_Op_free(&op);
}

// Rank 0 is inside `blocked` while the others cannot get there without its part of an allreduce.
void check_progress_of(int count, const auto& blocked) {
  const Place world;
  Ints sums = ints(count, [](int /*index*/) { return 1; });
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, sums.data(), static_cast<int>(sums.size()), MPI_INT, MPI_SUM,
                 world.comm, &request);
  for (int is_done = 0; world.rank != 0 && is_done == 0;)
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  blocked(world);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
  expect(std::ranges::count(sums, world.size) == std::ssize(sums));
}

void check_progress_during(const auto& blocked) {
  for (const int count : {1, 100'000}) check_progress_of(count, blocked);
}

// The two communicators' calls start in opposite orders on odd and even ranks.
void check_many_in_flight() {
  constexpr int calls = 40;
  const Place world;
  std::array<MPI_Comm, 2> comms{world.comm, MPI_COMM_NULL};
  MPI_Comm_dup(world.comm, &comms[1]);
  Ints sums = ints(2 * calls, [](int index) { return index; });
  std::vector<MPI_Request> requests(sums.size());
  for (std::size_t index = 0; index < sums.size(); ++index) {
    const std::size_t call = (index + (world.rank % 2 == 0 ? 0 : calls)) % sums.size();
    MPI_Iallreduce(MPI_IN_PLACE, &sums[call], 1, MPI_INT, MPI_SUM, comms.at(call / calls),
                   &requests[call]);
  }
  MPI_Comm_free(&comms[1]);
  for (int index = 0; index != MPI_UNDEFINED;)
    MPI_Waitany(2 * calls, requests.data(), &index, MPI_STATUS_IGNORE);
  expect(sums == ints(2 * calls, [&](int index) { return index * world.size; }));
}

}  // namespace

void check_datatypes(const Place& place) {
  check_mixed_datatypes(place);
  check_reordering_datatype(place);
  check_consecutive_elements(place);
  check_resized_datatype(place);
#ifndef SMPI_H
  check_absolute_addresses(place);
#endif
  check_extrema(place);
  check_wide_elements(place);
}

void check_progress() {
  check_progress_during([](const Place& world) {
    int value = world.rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, world.next(), 0, world.previous(), 0, world.comm,
                         MPI_STATUS_IGNORE);
    expect(value == world.previous());
  });
  check_progress_during([](const Place& world) {
    if (world.rank == 0) MPI_Ssend(nullptr, 0, MPI_INT, 1, 0, world.comm);
    if (world.rank == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, world.comm, MPI_STATUS_IGNORE);
  });
  check_progress_during([](const Place& world) {
    if (world.rank == 1) MPI_Send(nullptr, 0, MPI_INT, 0, 5, world.comm);
    if (world.rank != 0) return;
    MPI_Status status{};
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, world.comm, &status);
    MPI_Recv(nullptr, 0, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, world.comm, &status);
    expect(status.MPI_SOURCE == 1 && status.MPI_TAG == 5);
  });
  check_progress_during(check_non_commutative_operator);
  check_progress_during([](const Place& world) {
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(world.comm, world.rank % 2, 0, &half);
    MPI_Comm_free(&half);
  });
  check_progress_during([](const Place& world) {
    MPI_Status status{};
    MPI_Recv(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, world.comm, &status);
    expect(status.MPI_SOURCE == MPI_PROC_NULL);
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_group(world.comm, &group);
    MPI_Comm_create_group(world.comm, group, 0, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    MPI_Group_free(&group);
  });
  MPI_Win window = MPI_WIN_NULL;
  char* memory = nullptr;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &window);
  check_progress_during([&](const Place& /*world*/) { MPI_Win_fence(0, window); });
  MPI_Win_free(&window);
  check_many_in_flight();
}

// Three calls that collsim must leave to the library, and one that it serves.
void check_library_calls() {
  const Place world;
  check_non_commutative_operator(world);
  const Ints counts = ints(world.size, [](int rank) { return rank == 0 ? 2 : 1; });
  const Ints ones = ints(world.size + 1, [](int /*index*/) { return 1; });
  Ints sums = ints(2);
  MPI_Reduce_scatter(ones.data(), sums.data(), counts.data(), MPI_INT, MPI_SUM, world.comm);
  expect(sums[0] == world.size);
#ifndef SMPI_H
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Comm_split(world.comm, world.rank % 2, 0, &half);
  MPI_Intercomm_create(half, 0, world.comm, 1 - world.rank % 2, 0, &both);
  MPI_Allreduce(ones.data(), sums.data(), 1, MPI_INT, MPI_SUM, both);
  expect(sums[0] == world.size - Place(half).size);
  if (world.rank < 2) {
    MPI_Sendrecv(&world.rank, 1, MPI_INT, 0, 0, sums.data(), 1, MPI_INT, 0, 0, both,
                 MPI_STATUS_IGNORE);
  }
  MPI_Intercomm_merge(both, world.rank % 2, &merged);
  MPI_Allreduce(ones.data(), sums.data(), 1, MPI_INT, MPI_SUM, merged);
  expect(sums[0] == world.size);
  for (MPI_Comm* comm : {&merged, &both, &half}) MPI_Comm_free(comm);
#endif
}

void check_equal_rounding() {
  const Place world;
  for (int count = 1; count < 100'000; count *= 4) {
    std::vector<double> sums(static_cast<std::size_t>(count));
    for (int index = 0; double& term : sums) term = std::tan(world.rank * 1.7 + index++);
    MPI_Allreduce(MPI_IN_PLACE, sums.data(), count, MPI_DOUBLE, MPI_SUM, world.comm);
    std::vector<double> first = sums;
    MPI_Bcast(first.data(), count, MPI_DOUBLE, 0, world.comm);
    expect(sums == first);
  }
}

void commit_fault(const std::string& name) {
  const Place world;
  Ints data = ints(8);
  if (name == "sizes") MPI_Bcast(data.data(), 4 + world.rank, MPI_INT, 0, world.comm);
  if (name == "truncation") MPI_Bcast(data.data(), world.rank == 0 ? 4 : 2, MPI_INT, 0, world.comm);
  if (name == "root") MPI_Bcast(data.data(), 1, MPI_INT, world.size, world.comm);
  if (name == "abort") MPI_Abort(world.comm, 9);
  if (name == "deadlock")
    MPI_Recv(data.data(), 1, MPI_INT, world.next(), 0, world.comm, MPI_STATUS_IGNORE);
}

}  // namespace program
