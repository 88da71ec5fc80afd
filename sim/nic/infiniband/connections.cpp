#include "sim/nic/infiniband/connections.hpp"

#include <bit>

namespace collsim::sim {
namespace {

using Key = PairTable::Key;

std::uint32_t promotion_cap_for(const System& system, int ranks) {
  if (const int cap = system.get(param::promotion_cap); cap != 0)
    return static_cast<std::uint32_t>(cap);
  if (ranks < 512) return 32;
  return ranks < 4096 ? 64 : 128;
}

// The UD or DC queue pairs of one rank. DC has one target and a pool of initiators; an unlimited
// pool is counted later, as one initiator for each peer.
std::size_t unconnected_qps_for(const System& system, Transport transport) {
  if (transport == Transport::rc || transport == Transport::xrc) return 0;
  const int pool = transport == Transport::dc ? system.get(param::initiators) : no_limit;
  return pool != no_limit ? 1 + static_cast<std::size_t>(pool) : 1;
}

}  // namespace

Connections::Connections(const RankMap& rank_map, Processors& processors)
    : rank_map_(rank_map),
      system_(rank_map.system()),
      processors_(processors),
      transport_(rank_map.point().transport),
      is_cold_(rank_map.point().is_cold),
      setup_(system_.tracked(param::queue_pair_setup)),
      promotion_threshold_(is_cold_ && transport_ == Transport::hybrid
                               ? static_cast<std::uint32_t>(system_.get(param::promotion_threshold))
                               : 0),
      promotion_cap_(transport_ == Transport::hybrid
                         ? promotion_cap_for(system_, rank_map.layout().ranks())
                         : 0),
      unconnected_qps_(unconnected_qps_for(system_, transport_)),
      ranks_(rank_map.ranks()) {
  if (is_cold_) make_caches();
}

// An upper bound on one rank's peers, which counts a peer once for each rail that can reach it.
std::size_t Connections::max_peers() const {
  const auto rails = static_cast<std::size_t>(rank_map_.layout().rails);
  return (rank_map_.ranks() - 1) * (rails == 1 ? 1 : rails + 1);
}

// An upper bound on the queue pair contexts of one NIC. With several rails each rank counts twice,
// as it may use both its default NIC and one that the algorithm names.
std::size_t Connections::max_contexts() const {
  const std::size_t users =
      rank_map_.machine().bindings().size() * (rank_map_.layout().rails == 1 ? 1 : 2);
  if (transport_ == Transport::ud || transport_ == Transport::dc) return users * unconnected_qps_;
  // XRC has an initiator's and a target's context where RC has one for both directions.
  const std::size_t per_peer = transport_ == Transport::xrc ? 2 : 1;
  return users * (unconnected_qps_ + per_peer * (rank_map_.ranks() - 1));
}

bool Connections::needs_warmup() const {
  return std::cmp_greater(max_contexts(), system_.get(param::cached_contexts)) ||
         (transport_ == Transport::hybrid && max_peers() > promotion_cap_);
}

void Connections::make_caches() {
  const int capacity = system_.get(param::cached_contexts);
  if (capacity == no_limit) return;
  caches_.emplace(rank_map_.nics(), static_cast<std::size_t>(capacity));
  unconnected_slots_.resize(rank_map_.ranks() * static_cast<std::size_t>(rank_map_.layout().rails) *
                            unconnected_qps_);
}

void Connections::end_warmup() {
  if (!has_overflowed()) caches_.reset();
  if (has_refused_promotion_) promote_busiest_pairs();
  all_connected_ = transport_ != Transport::hybrid;
  misses_ = 0;
}

std::uint32_t Connections::packed_end(const MessageEnd& end) const {
  return Key::pack(number(end.rank), rank_map_.machine().port_of(end.endpoint).rail);
}

Key Connections::pair_of(const MessageEnd& a, const MessageEnd& b) const {
  return a.rank < b.rank ? Key{packed_end(a), packed_end(b)} : Key{packed_end(b), packed_end(a)};
}

Key Connections::node_pair_of(const MessageEnd& initiator, const MessageEnd& responder) const {
  const Port port = rank_map_.machine().port_of(responder.endpoint);
  return {packed_end(initiator), Key::pack(number(port.node), port.rail)};
}

Connections::OpenResult Connections::open_tracked(const SendDescriptor& send) {
  const Machine& machine = rank_map_.machine();
  const bool both_send =
      transport_ == Transport::xrc && machine.costs().waits_for_receive(send.transfer);
  OpenResult result = open_pair(send.initiator(), send.responder(), both_send);
  const int stripes = result.qp_type == QpType::ud ? 1 : rank_map_.stripes_of(send);
  for (int stripe = 1; stripe < stripes; ++stripe) {
    const auto moved = [&](const MessageEnd& end) {
      return MessageEnd{end.rank, machine.on_stripe(end.endpoint, stripe)};
    };
    result.ready = std::max(
        result.ready, open_pair(moved(send.initiator()), moved(send.responder()), both_send).ready);
  }
  return result;
}

Connections::OpenResult Connections::open_pair(const MessageEnd& initiator,
                                               const MessageEnd& responder, bool both_send) {
  const Key key = pair_of(initiator, responder);
  if (std::exchange(state_of(initiator.rank).last_pair, key) == key && transport_ == Transport::rc)
    return {};
  const bool is_new = connected_.insert(key);
  const std::uint32_t is_rc = transport_ == Transport::rc ? 1 : 0;
  if (is_new) {
    for (RankState* state : {&state_of(initiator.rank), &state_of(responder.rank)}) {
      ++state->peers;
      state->queue_pairs += is_rc;
    }
  }
  switch (transport_) {
    case Transport::rc:
      return {QpType::rc, is_new ? charge_setup(initiator, responder) : Time{}};
    case Transport::xrc: {
      Time ready{};
      for (const auto& [from, to] :
           {std::pair(&initiator, &responder), std::pair(&responder, &initiator)}) {
        if ((from != &initiator && !both_send) ||
            !node_pairs_.find_or_add(node_pair_of(*from, *to)).second)
          continue;
        ++state_of(from->rank).queue_pairs;
        ready = std::max(ready, charge_setup(*from, *to));
      }
      return {QpType::xrc, ready};
    }
    case Transport::hybrid: {
      PairTable::Record& record = pairs_.find_or_add(key).first;
      if (record.messages < INT32_MAX) ++record.messages;
      const bool is_promoted_now =
          record.is_promoted == 0 && record.messages > promotion_threshold_ && promote(record);
      return {record.is_promoted != 0 ? QpType::rc : QpType::ud,
              is_promoted_now ? charge_setup(initiator, responder) : Time{}};
    }
    default:
      return {static_cast<QpType>(transport_)};
  }
}

bool Connections::promote(PairTable::Record& record) {
  RankState& first = ranks_[Key::number_in(record.key.first)];
  RankState& second = ranks_[Key::number_in(record.key.second)];
  if (std::max(first.queue_pairs, second.queue_pairs) >= promotion_cap_) {
    has_refused_promotion_ = true;
    return false;
  }
  ++first.queue_pairs;
  ++second.queue_pairs;
  record.is_promoted = 1;
  return true;
}

// Hybrid promotes a pair from UD to RC after a number of messages. Over many calls every pair
// reaches that number, so the limited RC queue pairs go to the busiest pairs.
void Connections::promote_busiest_pairs() {
  std::vector<PairTable::Record*> records = pairs_.all();
  const auto messages = [](const PairTable::Record* record) {
    return std::uint32_t{record->messages};
  };
  const auto [fewest, most] = std::ranges::minmax(records, {}, messages);
  if (fewest->messages == most->messages) return;
  std::ranges::sort(records, {}, [](const PairTable::Record* record) {
    return std::tuple(-std::int64_t{record->messages}, record->is_promoted == 0,
                      std::bit_cast<std::uint64_t>(record->key));
  });
  for (RankState& state : ranks_) state.queue_pairs = 0;
  for (PairTable::Record* record : records) {
    record->is_promoted = 0;
    promote(*record);
  }
}

Time Connections::charge_setup(const MessageEnd& a, const MessageEnd& b) {
  if (!is_cold_) return {};
  const Time first = processors_.occupy(a.rank, setup_());
  return std::max(first, processors_.occupy(b.rank, setup_()));
}

bool Connections::misses_at_initiator(QpType qp_type, const MessageEnd& initiator,
                                      const MessageEnd& responder, int dci) {
  return misses(qp_type, initiator, responder, false, dci);
}

bool Connections::misses_at_responder(QpType qp_type, const MessageEnd& initiator,
                                      const MessageEnd& responder) {
  return misses(qp_type, initiator, responder, true, -1);
}

bool Connections::misses(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
                         bool at_responder, int dci) {
  if (!caches_) return false;
  const MessageEnd& own = at_responder ? responder : initiator;
  std::uint64_t context = 0;
  std::uint16_t* slot = nullptr;
  if (qp_type == QpType::ud || qp_type == QpType::dc) {
    const int rail = rank_map_.machine().port_of(own.endpoint).rail;
    context = static_cast<std::size_t>(number(own.rank) * rank_map_.layout().rails + rail) *
                  unconnected_qps_ +
              static_cast<std::size_t>(dci + 1);
    slot = &unconnected_slots_[context];
  } else {
    const bool is_rc = qp_type == QpType::rc;
    const Key key = is_rc ? pair_of(initiator, responder) : node_pair_of(initiator, responder);
    const bool is_second =
        is_rc ? own.rank == std::max(initiator.rank, responder.rank) : at_responder;
    context = std::bit_cast<std::uint64_t>(key) | (is_second ? std::uint64_t{1} << 63U : 0);
    slot = &(is_rc ? pairs_ : node_pairs_).find_or_add(key).first.slots.at(is_second ? 1 : 0);
  }
  const bool is_miss = caches_->misses(rank_map_.nic_of(own.endpoint), context, *slot);
  misses_ += is_miss ? 1 : 0;
  return is_miss;
}

NicUsage Connections::usage() const {
  if (std::ranges::all_of(ranks_, [](const RankState& state) { return state.peers == 0; }))
    return {};
  const Bytes per_queue_pair = system_.get(param::queue_pair_memory);
  const Bytes per_peer = system_.get(param::address_memory);
  const bool has_ud = transport_ == Transport::ud || transport_ == Transport::hybrid;
  const int window = has_ud ? system_.get(param::window) : no_limit;
  const Bytes unacknowledged =
      window != no_limit ? static_cast<Bytes>(window) * system_.get(param::mtu) : 0;
  const bool has_dci_per_peer = transport_ == Transport::dc && unconnected_qps_ == 1;
  NicUsage most{.cache_misses = misses_};
  for (const RankState& state : ranks_) {
    if (state.peers == 0) continue;
    const std::uint64_t queue_pairs =
        unconnected_qps_ + (has_dci_per_peer ? state.peers : state.queue_pairs);
    most.queue_pairs = std::max(most.queue_pairs, queue_pairs);
    most.connection_bytes =
        std::max(most.connection_bytes,
                 queue_pairs * per_queue_pair + state.peers * per_peer + unacknowledged);
  }
  return most;
}

}  // namespace collsim::sim
