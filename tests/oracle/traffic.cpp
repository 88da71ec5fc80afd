// Makes one MPI call for each line of a file, and prints the messages that the library sent for it.
// A line is: operation, algorithm number, segment bytes, elements, root, in place (0 or 1).
// A line of output is: the call's number, sender, receiver, messages, bytes.
// With a second argument, the operator is not commutative, and a wrong result ends the job with 4.
#include <mpi.h>

#include <algorithm>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "tests/oracle/observer.hpp"

namespace {

struct Case {
  std::string operation;
  int algorithm = 0;
  int segment = 0;
  int count = 0;  // of the largest buffer
  int root = 0;
  bool in_place = false;
};

// A value stands for the ranks from `first` to `last`.
float rank_range(int first, int last) { return static_cast<float>(first * 1024 + last); }

// Joins two ranges if the second follows the first, and otherwise gives -1.
// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function
void join_ranges(void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
  for (int index = 0; index < *count; ++index) {
    float& result = static_cast<float*>(in_out)[index];
    const auto left = static_cast<int>(static_cast<const float*>(in)[index]);
    const auto right = static_cast<int>(result);
    const bool follows = left >= 0 && right >= 0 && left % 1024 + 1 == right / 1024;
    result = follows ? rank_range(left / 1024, right % 1024) : -1;
  }
}

void require_rank_order(const Case& job, const float* result, int rank, int ranks) {
  int count = job.operation == "reduce_scatter" ? job.count / ranks : job.count;
  if (job.operation == "reduce" && rank != job.root) count = 0;
  if (std::count(result, result + count, rank_range(0, ranks - 1)) != count)
    MPI_Abort(MPI_COMM_WORLD, 4);
}

void call(const Case& job, MPI_Op op, MPI_Comm comm, int rank, int ranks) {
  std::vector<float> input(static_cast<std::size_t>(job.count) + 1, rank_range(rank, rank));
  std::vector<float> output = input;
  const void* in = job.in_place ? MPI_IN_PLACE : input.data();
  const void* in_at_root = rank == job.root ? in : input.data();
  float* out = output.data();
  const int block = job.count / ranks;
  const std::vector<int> counts(static_cast<std::size_t>(ranks), block);
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  MPI_Datatype type = MPI_FLOAT;
  const std::string& name = job.operation;
  if (name == "allreduce") MPI_Allreduce(in, out, job.count, type, op, comm);
  if (name == "allgather") MPI_Allgather(in, block, type, out, block, type, comm);
  if (name == "allgatherv")
    MPI_Allgatherv(in, block, type, out, counts.data(), starts.data(), type, comm);
  if (name == "reduce_scatter") MPI_Reduce_scatter(in, out, counts.data(), type, op, comm);
  if (name == "alltoall") MPI_Alltoall(in, block, type, out, block, type, comm);
  if (name == "alltoallv")
    MPI_Alltoallv(in, counts.data(), starts.data(), type, out, counts.data(), starts.data(), type,
                  comm);
  if (name == "bcast") MPI_Bcast(out, job.count, type, job.root, comm);
  if (name == "reduce") MPI_Reduce(in_at_root, out, job.count, type, op, job.root, comm);
  if (name == "gather") MPI_Gather(in_at_root, block, type, out, block, type, job.root, comm);
  if (name == "gatherv")
    MPI_Gatherv(in_at_root, block, type, out, counts.data(), starts.data(), type, job.root, comm);
  if (name == "scatter") MPI_Scatter(input.data(), block, type, out, block, type, job.root, comm);
  if (name == "scatterv")
    MPI_Scatterv(input.data(), counts.data(), starts.data(), type, out, block, type, job.root,
                 comm);
  if (name == "scan") MPI_Scan(in, out, job.count, type, op, comm);
  if (name == "exscan") MPI_Exscan(in, out, job.count, type, op, comm);
  if (name == "barrier") MPI_Barrier(comm);
  if (op != MPI_SUM) require_rank_order(job, out, rank, ranks);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) return 2;
  std::ifstream cases(argv[1]);
  MPI_Init(&argc, &argv);
  oracle::begin_observing();
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::ofstream results("traffic." + std::to_string(rank));
  MPI_Op op = MPI_SUM;
  if (argc == 3) MPI_Op_create(join_ranges, 0, &op);
  Case job;
  for (int number = 0; cases >> job.operation >> job.algorithm >> job.segment >> job.count >>
                       job.root >> job.in_place;
       ++number) {
    oracle::force_algorithm(job.operation, job.algorithm, job.segment);
    MPI_Comm comm{};
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    oracle::recorded.clear();
    call(job, op, comm, rank, ranks);
    for (const auto& [peer, sent] : oracle::recorded)
      results << number << ' ' << rank << ' ' << peer << ' ' << sent.first << ' ' << sent.second
              << '\n';
    MPI_Comm_free(&comm);
    oracle::force_algorithm(job.operation, 0, 0);
  }
  results.close();
  oracle::end_observing();
  MPI_Finalize();
}
