// Times MPI_Allreduce as `collsim emu` times its own: one call after a barrier, on the slowest
// rank. Usage: mpi_allreduce BYTES...   Prints "BYTES MEDIAN_US" for each.
#include <mpi.h>

#include <algorithm>
#include <iostream>
#include <span>
#include <string>
#include <vector>

namespace {

double median_seconds(std::size_t bytes) {
  constexpr int warmups = 2;
  const std::vector<float> input(bytes / sizeof(float), 1);
  std::vector<float> output(input.size());
  std::vector<double> times(std::clamp<std::size_t>((std::size_t{1} << 28U) / bytes, 9, 1000) +
                            warmups);
  for (double& seconds : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    MPI_Allreduce(input.data(), output.data(), static_cast<int>(input.size()), MPI_FLOAT, MPI_SUM,
                  MPI_COMM_WORLD);
    seconds = MPI_Wtime() - start;
  }
  times.erase(times.begin(), times.begin() + warmups);
  MPI_Allreduce(MPI_IN_PLACE, times.data(), static_cast<int>(times.size()), MPI_DOUBLE, MPI_MAX,
                MPI_COMM_WORLD);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const char* bytes : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    const double seconds = median_seconds(std::stoul(bytes));
    if (rank == 0) std::cout << bytes << ' ' << seconds * 1e6 << '\n';
  }
  MPI_Finalize();
}
