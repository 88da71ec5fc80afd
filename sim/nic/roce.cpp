#include "sim/nic/roce.hpp"

#include <bit>

namespace collsim::sim {

// NCCL has a connection for each channel and peer. The channels between two ranks send equal parts
// at the same time, while collsim queues their messages, so each message is spread over the queue
// pairs of them all. A rank with many peers has no such pattern, and each message takes its own.
Nic::Connection RoceNic::connect(const SendDescriptor& send) {
  Connection connection = InfiniBandNic::connect(send);
  if (!is_hashed_ || connection.route_spec.kind == RouteKind::loopback) return connection;
  const int channels = send.channel < 0 ? 1 : count_channels(send);
  const int each = per_connection_();
  RouteSpec& spec = connection.route_spec;
  spec.first_queue_pair = static_cast<std::uint16_t>(channels == 0 ? send.channel * each : 0);
  spec.queue_pairs = static_cast<std::uint16_t>(std::max(channels, 1) * each);
  return connection;
}

void RoceNic::warm_up(const detail::Action& action) {
  InfiniBandNic::warm_up(action);
  if (!is_hashed_ || action.kind != detail::Action::send) return;
  const SendDescriptor send = rank_map_.describe(action);
  if (send.channel >= 0 && send.transfer.locality == PeerLocality::other_node) count_channels(send);
}

int RoceNic::count_channels(const SendDescriptor& send) {
  constexpr std::size_t max_peers = 16;
  peers_.resize(rank_map_.ranks());
  std::vector<Peer>& peers = peers_[static_cast<std::size_t>(send.source.rank)];
  auto peer = std::ranges::find(peers, send.target.rank, &Peer::rank);
  if (peer == peers.end()) {
    if (peers.size() == max_peers) return 0;
    peer = peers.insert(peer, {send.target.rank, 0});
  }
  peer->channels |= std::uint64_t{1} << static_cast<unsigned>(send.channel);
  return std::popcount(peer->channels) * rank_map_.symmetry().channels.copies;
}

}  // namespace collsim::sim
