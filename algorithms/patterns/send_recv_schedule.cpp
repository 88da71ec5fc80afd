#include "algorithms/patterns/send_recv_schedule.hpp"

#include <bit>

namespace collsim {
namespace {

constexpr std::uint64_t ll_slot = 64 << 10;

int power_of_two_from(int count) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count)));
}

std::vector<int> rounds_by_offset(int size) {
  std::vector<int> rounds(static_cast<std::size_t>(size));
  for (int round = 0; const int offset : triangular_offsets(size))
    rounds[static_cast<std::size_t>(offset)] = round++;
  return rounds;
}

int round_of(const std::vector<int>& rounds, int from, int to) {
  const auto size = static_cast<int>(rounds.size());
  return rounds[static_cast<std::size_t>((to - from + size) % size)];
}

int with_bits_reversed(int value, int power_of_two) {
  int reversed = 0;
  for (int bit = 1; bit < power_of_two; bit *= 2) reversed = 2 * reversed + (value / bit % 2);
  return reversed;
}

}  // namespace

std::vector<int> triangular_offsets(int size) {
  const int modulus = power_of_two_from(size);
  std::vector<int> offsets;
  for (int round = 0, offset = 0; round < modulus; offset = (offset + ++round) % modulus) {
    if (offset < size) offsets.push_back(offset);
  }
  return offsets;
}

std::vector<Parameter> SendRecvSchedule::parameters() {
  return {{.name = "channels",
           .help = "thread blocks, rounded up to a power of two",
           .values = {"16"},
           .most = max_channels},
          {.name = "per_peer",
           .help = "the most of them that one message uses, rounded likewise",
           .values = {"2"},
           .most = max_channels},
          {.name = "chunk",
           .help = "the most that a channel moves at a time",
           .type = Parameter::Type::size,
           .values = {"128K"}},
          {.name = "registered",
           .help = "1 if GPUs write into each other's own buffers, and not into a FIFO",
           .values = {"0"},
           .least = 0,
           .most = 1}};
}

SendRecvSchedule::SendRecvSchedule(const Comm& comm, const Settings& settings)
    : domains_(NodeGrid::of_domains(comm)),
      rank_(comm.rank()),
      ranks_(comm.size()),
      channels_(power_of_two_from(settings.integer("channels"))),
      per_peer_(std::min(power_of_two_from(settings.integer("per_peer")), channels_)),
      step_(settings.size("chunk")),
      domain_rounds_(rounds_by_offset(domains_.nodes())),
      slot_rounds_(rounds_by_offset(domains_.max_slots())) {}

int SendRecvSchedule::parts_for(std::uint64_t bytes, bool uses_ll) const {
  const std::uint64_t step = uses_ll ? ll_slot : step_;
  const bool is_one_domain = domains_.nodes() == 1;
  const std::uint64_t least = std::max<std::uint64_t>(step / (is_one_domain ? 8 : 2), 1);
  const std::uint64_t most = is_one_domain ? 32 * step : step;
  int share = per_peer_;
  while (share > 1 && share * ranks_ > channels_) share /= 2;
  auto parts = std::min(static_cast<std::uint64_t>(share), (bytes + least - 1) / least);
  const auto limit = static_cast<std::uint64_t>(per_peer_);
  while (parts < limit && (bytes + parts - 1) / parts > most) parts = std::min(2 * parts, limit);
  return static_cast<int>(parts);
}

// Smaller chunks let the adapter start sooner.
std::uint64_t SendRecvSchedule::remote_chunk(std::uint64_t bytes, std::uint64_t step) {
  if (bytes >= 8 * step) return step;
  return std::max<std::uint64_t>(step / (bytes < step ? 4 : 2), 1);
}

void SendRecvSchedule::add(const Buffer& data, int peer, bool is_send,
                           std::vector<Part>& parts) const {
  if (data.empty()) return;
  const int from = is_send ? rank_ : peer;
  const int to = is_send ? peer : rank_;
  const int domain_round = round_of(domain_rounds_, domains_.node_of(from), domains_.node_of(to));
  const int slot_round = round_of(slot_rounds_, domains_.slot_of(from), domains_.slot_of(to));
  const int batches = (domains_.max_slots() + rounds_in_batch - 1) / rounds_in_batch;
  const int base =
      domains_.nodes() == 1 ? slot_round : domain_round * batches + slot_round / rounds_in_batch;
  const bool is_remote = domain_round != 0;
  // Connections between nodes have no LL buffer.
  const bool uses_ll =
      !is_remote && data.bytes() <= send_recv_ll_bytes * static_cast<std::uint64_t>(per_peer_);

  const Blocks shares = data.split(parts_for(data.bytes(), uses_ll));
  // The largest share sets the chunks, so that all channels loop equally often.
  const Blocks chunks =
      data.first(shares.largest()).segments(is_remote ? remote_chunk(data.bytes(), step_) : step_);
  for (int part = 0; part < shares.size(); ++part) {
    parts.push_back({(base + with_bits_reversed(part, channels_)) % channels_,
                     domain_round * domains_.max_slots() + slot_round, peer, is_send,
                     uses_ll ? Protocol::ll : Protocol::simple,
                     shares[part].cut(chunks.size(), chunks.largest())});
  }
}

}  // namespace collsim
