// How traffic.cpp sees the messages of one MPI library.
#pragma once

#include <map>
#include <string>

namespace oracle {

// Messages and bytes, by peer.
inline std::map<int, std::pair<std::size_t, std::size_t>> recorded;

// Called after MPI_Init, and before MPI_Finalize.
void begin_observing();
void end_observing();
// For the communicators created from now on. Algorithm 0 restores the library's own choice.
void force_algorithm(const std::string& operation, int algorithm, int segment);

}  // namespace oracle
