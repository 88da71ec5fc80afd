// An ordinary MPI program, which knows nothing of collsim. Its first argument names the part to
// run.
#pragma once

#include <mpi.h>

#include <source_location>
#include <string>
#include <vector>

namespace program {

using Arguments = std::vector<std::string>;
using Ints = std::vector<int>;

struct Place {
  explicit Place(MPI_Comm communicator = MPI_COMM_WORLD) : comm(communicator) {
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
  }
  [[nodiscard]] int next() const { return (rank + 1) % size; }
  [[nodiscard]] int previous() const { return (rank + size - 1) % size; }

  MPI_Comm comm;
  int rank = 0;
  int size = 0;
};

// Ends the job with status 3 unless the condition holds.
void expect(bool holds, std::source_location where = std::source_location::current());

inline Ints ints(int count, const auto& value_at) {
  Ints values(static_cast<std::size_t>(count));
  for (int index = 0; int& value : values) value = value_at(index++);
  return values;
}
inline Ints ints(int count) {
  return ints(count, [](int /*index*/) { return -1; });
}

// Every collective on `place`, with results checked against formulas.
void check_collectives(const Place& place, int count, bool blocks);
void check_datatypes(const Place& place);
void check_progress();
void check_library_calls();
void check_equal_rounding();

void send_messages();
void probe_then_receive();
void commit_fault(const std::string& name);
// Prints "BYTES MICROSECONDS" for each size after the pattern's name.
void time_pattern(const Arguments& arguments);
// A solver's traffic, with hardly any computation. Prints its seconds.
void run_application(const Arguments& arguments);

}  // namespace program
