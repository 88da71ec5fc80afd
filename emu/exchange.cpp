#include "emu/exchange.hpp"

#include <algorithm>

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// Algorithms' contexts are hashes, so any constant is as good as another.
constexpr std::uint64_t exchange_context = 0x1'e8c4'a96e;

int parent_of(int rank) { return rank & (rank - 1); }

}  // namespace

template <class Condition>
void Exchange::wait_until(const Condition& is_met) {
  if (progress_.until(is_met)) return;
  throw RunError("waits in vain for the other ranks, for {} s (--timeout)",
                 progress_.timeout().count());
}

void Exchange::barrier() {
  if (router_ != nullptr) {
    gather({});
  } else {
    publish({});
  }
}

Strings Exchange::allgather(const std::string& own) {
  if (router_ == nullptr) return gather_by_launcher(own, true);
  return unpack(broadcast_by_fabric(gather_by_fabric(own)));
}

Strings Exchange::gather(const std::string& own) {
  const bool is_root = bootstrap_.rank() == 0;
  if (router_ == nullptr) return gather_by_launcher(own, is_root);
  const std::string all = gather_by_fabric(own);
  broadcast_by_fabric({});
  return is_root ? unpack(all) : Strings{};
}

bool Exchange::all_true(bool holds) {
  return std::ranges::count(allgather(holds ? "" : "n"), "n") == 0;
}

void Exchange::publish(const std::string& bytes) {
  bootstrap_.publish(bytes);
  wait_until([this] { return bootstrap_.all_published(); });
}

// A long string goes in pieces. Each starts with "+" if more follow, and with "." otherwise.
Strings Exchange::gather_by_launcher(const std::string& own, bool keeps) {
  constexpr std::size_t piece_size = Bootstrap::max_published - 1;
  Strings all(keeps ? static_cast<std::size_t>(bootstrap_.size()) : 0);
  bool has_more = true;
  for (std::size_t first = 0; std::exchange(has_more, false); first += piece_size) {
    publish((own.size() > first + piece_size ? "+" : ".") +
            own.substr(std::min(first, own.size()), piece_size));
    for (int rank = 0; rank < bootstrap_.size(); ++rank) {
      const std::string piece = bootstrap_.read(rank);
      has_more = has_more || piece.starts_with('+');
      if (keeps) all[static_cast<std::size_t>(rank)].append(piece, 1);
    }
  }
  return all;
}

// Each child's subtree holds the ranks up to the next child.
std::vector<int> Exchange::children() const {
  const int rank = bootstrap_.rank();
  std::vector<int> ranks;
  for (int step = 1; (rank & step) == 0 && rank + step < bootstrap_.size(); step *= 2)
    ranks.push_back(rank + step);
  return ranks;
}

std::string Exchange::gather_by_fabric(const std::string& own) {
  std::string packed = pack({own});
  for (const int child : children()) packed += receive(child);
  if (bootstrap_.rank() != 0) send(parent_of(bootstrap_.rank()), packed);
  return packed;
}

std::string Exchange::broadcast_by_fabric(std::string bytes) {
  if (bootstrap_.rank() != 0) bytes = receive(parent_of(bootstrap_.rank()));
  std::vector<int> largest_first = children();
  std::ranges::reverse(largest_first);
  for (const int child : largest_first) send(child, bytes);
  return bytes;
}

void Exchange::send(int peer, const std::string& bytes) {
  const MatchKey key{exchange_context, WorldRank{bootstrap_.rank()}, WorldRank{peer}};
  FabricProtocol& protocol = router_->port_for(key).protocol;
  int pending = bytes.empty() ? 1 : 2;
  protocol.send_bytes(key, to_bytes(bytes.size()), [&] { --pending; });
  if (!bytes.empty()) protocol.send_bytes(key, bytes, [&] { --pending; });
  wait_until([&] { return pending == 0; });
}

std::string Exchange::receive(int peer) {
  const MatchKey key{exchange_context, WorldRank{peer}, WorldRank{bootstrap_.rank()}};
  const auto receive_bytes = [&](std::size_t size) {
    std::string bytes;
    router_->port_for(key).protocol.receive_bytes(key, size,
                                                  [&](std::string_view got) { bytes = got; });
    wait_until([&] { return !bytes.empty(); });
    return bytes;
  };
  const auto size = from_bytes<std::size_t>(receive_bytes(sizeof(std::size_t)));
  return size == 0 ? "" : receive_bytes(size);
}

}  // namespace collsim::emu
