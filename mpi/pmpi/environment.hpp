// All that differs between a real MPI library and SMPI, where all ranks share one process.
// real_environment.cpp and smpi_environment.cpp each define it.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <ctime>

#include "algorithms/core/layout.hpp"
#include "mpi/core/choices.hpp"

namespace collsim::mpi {

class Session;

// One for each process.
const Settings& settings();
Choices& choices();

inline std::uint64_t nanoseconds_on(clockid_t clock) {
  timespec now{};
  (void)clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec * 1'000'000'000 + now.tv_nsec);
}

namespace environment {

// Of the calling rank. Null before MPI_Init and after MPI_Finalize.
Session*& session();
// Called before PMPI_Init.
void prepare();

struct World {
  Layout layout;
  std::uint64_t (*nanoseconds)() = nullptr;  // the clock of a recording
  std::string_view warning{};
};
// All ranks call it together.
World describe_world(MPI_Comm world);

[[noreturn]] void abort_job(int status);

// A number for the context that all ranks know without a message, if they share a process.
std::optional<int> shared_number_of(std::uint64_t context);

// True if a send of this size is known to complete without its receiver.
bool is_buffered(std::uint64_t bytes);

// SMPI takes the CPU time between two of its calls for the program's computation. It must not count
// collsim's own, between these two. They nest.
void pause_computation();
void resume_computation();

// SMPI completes a rendezvous send when its data arrives, and a real one waits for the receiver's
// acknowledgement. `end_wait` takes the receiver if it completes such a send, and the rank must
// await the acknowledgements before its next message and at the end of its call.
void begin_wait();
void end_wait(std::optional<int> receiver);
void await_acknowledgements();

// Under SMPI, takes the time that the system's model gives to work on so many bytes of a call.
enum class Work : std::uint8_t { copy, reduction };
void simulate(Work work, std::uint64_t bytes, std::uint64_t bytes_of_call);

}  // namespace environment
}  // namespace collsim::mpi
