#include <numeric>

#include "tests/mpi/program/parts.hpp"

namespace program {
namespace {

class Collectives : Place {
 public:
  Collectives(const Place& place, int count, bool blocks, bool in_place)
      : Place(place), count_(count), blocks_(blocks), in_place_(in_place) {}

  void check() {
    check_reductions();
    check_scans();
    check_reduce_scatter();
    check_rooted();
    check_allgather_and_alltoall();
    check_varying_blocks();
    check_alltoallv();
    call(MPI_Barrier, MPI_Ibarrier);
  }

 private:
  void call(auto blocking, auto non_blocking, auto... arguments) const {
    MPI_Request request = MPI_REQUEST_NULL;
    expect((blocks_ ? blocking(arguments..., comm) : non_blocking(arguments..., comm, &request)) ==
           MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  [[nodiscard]] const void* source(const Ints& data, bool may_be_in_place = true) const {
    return in_place_ && may_be_in_place ? MPI_IN_PLACE : data.data();
  }
  [[nodiscard]] Ints target(const Ints& in_place) const {
    return in_place_ ? in_place : ints(static_cast<int>(in_place.size()));
  }
  // Element `index` of rank r is r + index, so this is the sum over the first `ranks` ranks.
  static Ints sums(int count, int ranks, int first = 0) {
    return ints(count,
                [&](int index) { return ranks * (first + index) + ranks * (ranks - 1) / 2; });
  }
  [[nodiscard]] Ints terms(int count) const {
    return ints(count, [&](int index) { return rank + index; });
  }
  static Ints counting(int count, int first = 0) {
    return ints(count, [&](int index) { return first + index; });
  }

  void check_reductions() const {
    const Ints own = terms(count_);
    Ints result = target(own);
    call(MPI_Allreduce, MPI_Iallreduce, source(own), result.data(), count_, MPI_INT, MPI_SUM);
    expect(result == sums(count_, size));
    result = target(own);
    call(MPI_Reduce, MPI_Ireduce, source(own, rank == root_),
         rank == root_ ? result.data() : nullptr, count_, MPI_INT, MPI_MAX, root_);
    expect(rank != root_ || result == counting(count_, size - 1));
  }

  void check_scans() const {
    const Ints own = terms(count_);
    Ints result = target(own);
    call(MPI_Scan, MPI_Iscan, source(own), result.data(), count_, MPI_INT, MPI_SUM);
    expect(result == sums(count_, rank + 1));
    result = target(own);
    call(MPI_Exscan, MPI_Iexscan, source(own), result.data(), count_, MPI_INT, MPI_SUM);
    expect(rank == 0 || result == sums(count_, rank));
  }

  void check_reduce_scatter() const {
    const Ints own = terms(count_ * size);
    const Ints counts = ints(size, [&](int /*rank*/) { return count_; });
    Ints block = target(own);
    Ints other = block;
    call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, source(own), block.data(), count_,
         MPI_INT, MPI_SUM);
    call(MPI_Reduce_scatter, MPI_Ireduce_scatter, source(own), other.data(), counts.data(), MPI_INT,
         MPI_SUM);
    block.resize(static_cast<std::size_t>(count_));
    other.resize(block.size());
    expect(block == sums(count_, size, rank * count_) && other == block);
  }

  // All blocks, of which only the rank's own is filled.
  [[nodiscard]] Ints own_among_all() const {
    return ints(count_ * size, [&](int index) { return index / count_ == rank ? index : -1; });
  }

  void check_rooted() const {
    const bool is_root = rank == root_;
    Ints data = is_root ? counting(count_) : ints(count_);
    call(MPI_Bcast, MPI_Ibcast, data.data(), count_, MPI_INT, root_);
    expect(data == counting(count_));

    const Ints own = counting(count_, rank * count_);
    Ints all = target(own_among_all());
    call(MPI_Gather, MPI_Igather, source(own, is_root), count_, MPI_INT, all.data(), count_,
         MPI_INT, root_);
    expect(!is_root || all == counting(count_ * size));
    data = ints(count_);
    call(MPI_Scatter, MPI_Iscatter, all.data(), count_, MPI_INT,
         const_cast<void*>(source(data, is_root)), count_, MPI_INT, root_);
    expect(is_root && in_place_ ? all == counting(count_ * size) : data == own);
  }

  void check_allgather_and_alltoall() const {
    const Ints own = counting(count_, rank * count_);
    Ints all = target(own_among_all());
    call(MPI_Allgather, MPI_Iallgather, source(own), count_, MPI_INT, all.data(), count_, MPI_INT);
    expect(all == counting(count_ * size));

    const Ints outgoing = counting(count_ * size, rank * count_ * size);
    all = target(outgoing);
    call(MPI_Alltoall, MPI_Ialltoall, source(outgoing), count_, MPI_INT, all.data(), count_,
         MPI_INT);
    expect(all == ints(count_ * size, [&](int index) {
             return (index / count_ * size + rank) * count_ + index % count_;
           }));
  }

  // Blocks lie in reverse order, with gaps that must stay as they are.
  [[nodiscard]] int stride() const { return 2 * count_ + 1; }
  [[nodiscard]] Ints displacements() const {
    return ints(size, [&](int peer) { return (size - 1 - peer) * stride(); });
  }
  [[nodiscard]] Ints laid_out(const Ints& counts, const auto& value) const {
    return ints(size * stride(), [&](int index) {
      const int peer = size - 1 - index / stride();
      return index % stride() < counts[static_cast<std::size_t>(peer)]
                 ? value(peer, index % stride())
                 : -1;
    });
  }

  void check_varying_blocks() const {
    const Ints counts = ints(size, [&](int peer) { return (peer + 1) % 3 * count_; });
    const Ints starts = displacements();
    const int own_count = counts[static_cast<std::size_t>(rank)];
    const Ints own = terms(own_count);
    const Ints expected = laid_out(counts, std::plus());
    const Ints before =
        laid_out(counts, [&](int peer, int index) { return peer == rank ? peer + index : -1; });
    Ints all = target(before);
    call(MPI_Allgatherv, MPI_Iallgatherv, source(own), own_count, MPI_INT, all.data(),
         counts.data(), starts.data(), MPI_INT);
    expect(all == expected);

    const bool is_root = rank == root_;
    const int* at_root = is_root ? counts.data() : nullptr;
    all = target(before);
    call(MPI_Gatherv, MPI_Igatherv, source(own, is_root), own_count, MPI_INT, all.data(), at_root,
         starts.data(), MPI_INT, root_);
    expect(!is_root || all == expected);
    const Ints block = ints(own_count);
    call(MPI_Scatterv, MPI_Iscatterv, all.data(), at_root, starts.data(), MPI_INT,
         const_cast<void*>(source(block, is_root)), own_count, MPI_INT, root_);
    expect((is_root && in_place_) || block == own);
  }

  void check_alltoallv() const {
    const Ints counts = ints(size, [&](int peer) { return (rank + peer) % 3 * count_; });
    const Ints starts = displacements();
    const Ints outgoing =
        laid_out(counts, [&](int peer, int index) { return index + rank * size + peer; });
    const Ints expected =
        laid_out(counts, [&](int peer, int index) { return index + peer * size + rank; });
    Ints incoming = target(outgoing);
    call(MPI_Alltoallv, MPI_Ialltoallv, source(outgoing), counts.data(), starts.data(), MPI_INT,
         incoming.data(), counts.data(), starts.data(), MPI_INT);
    expect(incoming == expected);

    const Ints bytes = ints(size, [&](int peer) { return 4 * (size - 1 - peer) * stride(); });
    const std::vector<MPI_Datatype> types(counts.size(), MPI_INT);
    incoming = target(outgoing);
    call(MPI_Alltoallw, MPI_Ialltoallw, source(outgoing), counts.data(), bytes.data(), types.data(),
         incoming.data(), counts.data(), bytes.data(), types.data());
    expect(incoming == expected);
  }

  int count_;
  bool blocks_;
  bool in_place_;
  int root_ = size / 2;
};

}  // namespace

void check_collectives(const Place& place, int count, bool blocks) {
  for (const bool in_place : {false, true}) Collectives(place, count, blocks, in_place).check();
}

}  // namespace program
