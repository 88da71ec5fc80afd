#pragma once

#include "algorithms/core/action.hpp"
#include "sim/simulation.hpp"

namespace collsim::sim {

// One end of a message.
struct Party {
  WorldRank rank{};
  Endpoint endpoint;
};

// An action as a message. Its service is left to Connections.
struct Dispatch {
  Party source;
  Party target;
  Transfer transfer;

  [[nodiscard]] const Party& initiator() const {
    return transfer.verb == Verb::get ? target : source;
  }
  [[nodiscard]] const Party& responder() const {
    return transfer.verb == Verb::get ? source : target;
  }
};

// Where a point's ranks are on its machine.
class Seating {
 public:
  explicit Seating(const Point& point);

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Software software() const { return software_; }
  [[nodiscard]] float uncached_share() const { return uncached_share_; }
  [[nodiscard]] std::size_t ranks() const { return homes_.size(); }

  [[nodiscard]] Endpoint endpoint(WorldRank rank, Memory memory, std::int8_t rail = -1) const {
    const Endpoint home = homes_[static_cast<std::size_t>(rank)];
    return {home.node, home.slot, memory == Memory::gpu, rail};
  }
  [[nodiscard]] std::size_t adapters() const { return extent_ * rails_; }
  [[nodiscard]] std::size_t adapter_of(Endpoint endpoint) const {
    return static_cast<std::size_t>(endpoint.node) * rails_ +
           static_cast<std::size_t>(machine_.port_of(endpoint).rail);
  }

  // Of a send, a put, a get or their kin; or of the message that a receive expects.
  [[nodiscard]] Dispatch dispatch(const detail::Action& action) const;
  [[nodiscard]] bool is_striped(const Dispatch& dispatch) const {
    return machine_.stripes() > 1 && dispatch.source.endpoint.rail < 0 &&
           dispatch.source.endpoint.node != dispatch.target.endpoint.node &&
           machine_.costs().uses_rdma(dispatch.transfer) &&
           machine_.costs().waits_for_receive(dispatch.transfer);
  }

 private:
  const Point& point_;
  const Machine& machine_;
  Layout layout_;
  std::size_t extent_;
  std::size_t rails_;
  Software software_;
  float uncached_share_;
  bool sources_are_recent_;  // so that a short message is read from cache, wherever it is written
  std::vector<Endpoint> homes_;
};

}  // namespace collsim::sim
