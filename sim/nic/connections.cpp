#include "sim/nic/connections.hpp"

#include <bit>

namespace collsim::sim {
namespace {

using Key = PairTable::Key;

std::uint32_t cap_for(const System& system, int ranks) {
  if (const int cap = system.get(param::promotion_cap); cap != 0)
    return static_cast<std::uint32_t>(cap);
  if (ranks < 512) return 32;
  return ranks < 4096 ? 64 : 128;
}

// DC has a target beside its initiators. An unlimited pool is counted by peers instead.
std::size_t own_queue_pairs_for(const System& system, Transport transport) {
  if (transport == Transport::rc || transport == Transport::xrc) return 0;
  const int pool = transport == Transport::dc ? system.get(param::initiators) : no_limit;
  return pool != no_limit ? 1 + static_cast<std::size_t>(pool) : 1;
}

}  // namespace

Connections::Connections(const RankMap& rank_map, Processors& processors)
    : rank_map_(rank_map),
      system_(rank_map.machine().cluster().system()),
      processors_(processors),
      transport_(rank_map.point().transport),
      is_cold_(rank_map.point().is_cold),
      setup_(system_.tracked(param::queue_pair_setup)),
      promotion_threshold_(is_cold_ && transport_ == Transport::hybrid
                               ? static_cast<std::uint32_t>(system_.get(param::promotion_threshold))
                               : 0),
      promotion_cap_(transport_ == Transport::hybrid ? cap_for(system_, rank_map.layout().ranks())
                                                     : 0),
      own_queue_pairs_(own_queue_pairs_for(system_, transport_)),
      counts_(rank_map.ranks()) {
  if (is_cold_) make_caches();
}

// Counting those on each pair of rails.
std::size_t Connections::max_peers() const {
  const auto rails = static_cast<std::size_t>(rank_map_.layout().rails);
  return (rank_map_.ranks() - 1) * (rails == 1 ? 1 : rails + 1);
}

// On one adapter, which any rank of its node may name as well as sit at.
std::size_t Connections::max_contexts() const {
  const std::size_t users =
      rank_map_.machine().bindings().size() * (rank_map_.layout().rails == 1 ? 1 : 2);
  const bool is_connected = transport_ != Transport::ud && transport_ != Transport::dc;
  return users * (own_queue_pairs_ + (is_connected ? 2 * (rank_map_.ranks() - 1) /
                                                         (transport_ == Transport::xrc ? 1 : 2)
                                                   : 0));
}

bool Connections::needs_warmup() const {
  return std::cmp_greater(max_contexts(), system_.get(param::cached_contexts)) ||
         (transport_ == Transport::hybrid && max_peers() > promotion_cap_);
}

void Connections::make_caches() {
  const int capacity = system_.get(param::cached_contexts);
  if (capacity == no_limit) return;
  caches_.emplace(rank_map_.adapters(), static_cast<std::size_t>(capacity));
  own_slots_.resize(rank_map_.ranks() * static_cast<std::size_t>(rank_map_.layout().rails) *
                    own_queue_pairs_);
}

void Connections::begin_warmup() { make_caches(); }

void Connections::end_warmup() {
  if (caches_ && !caches_->have_overflowed()) caches_.reset();
  if (has_refused_promotion_) promote_the_busiest();
  is_settled_ = transport_ != Transport::hybrid;
  misses_ = 0;
}

std::uint32_t Connections::number_of(const MessageEnd& party) const {
  return Key::pack(number(party.rank), rank_map_.machine().port_of(party.endpoint).rail);
}

Key Connections::pair_of(const MessageEnd& a, const MessageEnd& b) const {
  return a.rank < b.rank ? Key{number_of(a), number_of(b)} : Key{number_of(b), number_of(a)};
}

Key Connections::node_pair_of(const MessageEnd& initiator, const MessageEnd& responder) const {
  const Port port = rank_map_.machine().port_of(responder.endpoint);
  return {number_of(initiator), Key::pack(number(port.node), port.rail)};
}

Connections::Opening Connections::open_anew(const SendDescriptor& descriptor) {
  const Machine& machine = rank_map_.machine();
  const bool both_send =
      transport_ == Transport::xrc && machine.costs().waits_for_receive(descriptor.transfer);
  Opening opening = open_pair(descriptor.initiator(), descriptor.responder(), both_send);
  if (opening.qp_type == QpType::ud || !rank_map_.is_striped(descriptor)) return opening;
  for (int stripe = 1; stripe < machine.stripes(); ++stripe) {
    const auto moved = [&](const MessageEnd& party) {
      return MessageEnd{party.rank, machine.on_stripe(party.endpoint, stripe)};
    };
    opening.ready =
        std::max(opening.ready,
                 open_pair(moved(descriptor.source), moved(descriptor.target), both_send).ready);
  }
  return opening;
}

Connections::Opening Connections::open_pair(const MessageEnd& initiator,
                                            const MessageEnd& responder, bool both_send) {
  const Key key = pair_of(initiator, responder);
  if (std::exchange(count_of(initiator.rank).latest, key) == key && transport_ == Transport::rc)
    return {};
  const bool is_new = known_.insert(key);
  const std::uint32_t is_rc = transport_ == Transport::rc ? 1 : 0;
  if (is_new) {
    for (Count* count : {&count_of(initiator.rank), &count_of(responder.rank)}) {
      ++count->peers;
      count->queue_pairs += is_rc;
    }
  }
  switch (transport_) {
    case Transport::rc:
      return {QpType::rc, is_new ? connect(initiator, responder) : Time{}};
    case Transport::xrc: {
      Time ready{};
      for (const auto& [from, to] :
           {std::pair(&initiator, &responder), std::pair(&responder, &initiator)}) {
        if ((from != &initiator && !both_send) ||
            !node_pairs_.find(node_pair_of(*from, *to)).second)
          continue;
        ++count_of(from->rank).queue_pairs;
        ready = std::max(ready, connect(*from, *to));
      }
      return {QpType::xrc, ready};
    }
    case Transport::hybrid: {
      PairTable::Record& record = pairs_.find(key).first;
      if (record.messages < INT32_MAX) ++record.messages;
      const bool is_promoted_now =
          record.is_promoted == 0 && record.messages > promotion_threshold_ && promote(record);
      return {record.is_promoted != 0 ? QpType::rc : QpType::ud,
              is_promoted_now ? connect(initiator, responder) : Time{}};
    }
    default:
      return {static_cast<QpType>(transport_)};
  }
}

bool Connections::promote(PairTable::Record& record) {
  Count& first = counts_[Key::number_in(record.key.first)];
  Count& second = counts_[Key::number_in(record.key.second)];
  if (std::max(first.queue_pairs, second.queue_pairs) >= promotion_cap_) {
    has_refused_promotion_ = true;
    return false;
  }
  ++first.queue_pairs;
  ++second.queue_pairs;
  record.is_promoted = 1;
  return true;
}

// Over many calls every peer passes the threshold, and those with the most messages do so first.
void Connections::promote_the_busiest() {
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
  for (Count& count : counts_) count.queue_pairs = 0;
  for (PairTable::Record* record : records) {
    record->is_promoted = 0;
    promote(*record);
  }
}

Time Connections::connect(const MessageEnd& a, const MessageEnd& b) {
  if (!is_cold_) return {};
  const Time first = processors_.occupy(a.rank, setup_());
  return std::max(first, processors_.occupy(b.rank, setup_()));
}

bool Connections::misses_on_leaving(QpType qp_type, const MessageEnd& initiator,
                                    const MessageEnd& responder, int dci) {
  return misses(qp_type, initiator, responder, false, dci);
}

bool Connections::misses_on_landing(QpType qp_type, const MessageEnd& initiator,
                                    const MessageEnd& responder) {
  return misses(qp_type, initiator, responder, true, -1);
}

bool Connections::misses(QpType qp_type, const MessageEnd& initiator, const MessageEnd& responder,
                         bool is_landing, int dci) {
  if (!caches_) return false;
  const MessageEnd& own = is_landing ? responder : initiator;
  std::uint64_t context = 0;
  std::uint16_t* slot = nullptr;
  if (qp_type == QpType::ud || qp_type == QpType::dc) {
    const int rail = rank_map_.machine().port_of(own.endpoint).rail;
    context = static_cast<std::size_t>(number(own.rank) * rank_map_.layout().rails + rail) *
                  own_queue_pairs_ +
              static_cast<std::size_t>(dci + 1);
    slot = &own_slots_[context];
  } else {
    const bool is_rc = qp_type == QpType::rc;
    const Key key = is_rc ? pair_of(initiator, responder) : node_pair_of(initiator, responder);
    const bool is_second =
        is_rc ? own.rank == std::max(initiator.rank, responder.rank) : is_landing;
    context = std::bit_cast<std::uint64_t>(key) | (is_second ? std::uint64_t{1} << 63U : 0);
    slot = &(is_rc ? pairs_ : node_pairs_).find(key).first.slots.at(is_second ? 1 : 0);
  }
  const bool is_miss = caches_->misses(rank_map_.adapter_of(own.endpoint), context, *slot);
  misses_ += is_miss ? 1 : 0;
  return is_miss;
}

Usage Connections::usage() const {
  if (std::ranges::all_of(counts_, [](const Count& count) { return count.peers == 0; })) return {};
  const Bytes per_queue_pair = system_.get(param::queue_pair_memory);
  const Bytes per_peer = system_.get(param::address_memory);
  const bool has_ud = transport_ == Transport::ud || transport_ == Transport::hybrid;
  const int window = has_ud ? system_.get(param::window) : no_limit;
  const Bytes unacknowledged =
      window != no_limit ? static_cast<Bytes>(window) * system_.get(param::mtu) : 0;
  const bool has_one_each = transport_ == Transport::dc && own_queue_pairs_ == 1;
  Usage most{.cache_misses = misses_};
  for (const Count& count : counts_) {
    if (count.peers == 0) continue;
    const std::uint64_t queue_pairs =
        own_queue_pairs_ + (has_one_each ? count.peers : count.queue_pairs);
    most.queue_pairs = std::max(most.queue_pairs, queue_pairs);
    most.connection_bytes =
        std::max(most.connection_bytes,
                 queue_pairs * per_queue_pair + count.peers * per_peer + unacknowledged);
  }
  return most;
}

}  // namespace collsim::sim
