#include "sim/world.hpp"

#include "sim/fair_sharing.hpp"

namespace collsim::sim {
namespace {

// Beside that of a message, by profile.
constexpr double work_of_instant_or_rate = 0.4;

std::unique_ptr<Sharing> make_sharing(const Point& point, Platform* platform) {
  if (point.solver == Solver::simgrid) return platform->make_stock_sharing();
  auto sharing = std::make_unique<FairSharing>(*point.machine, point.solver == Solver::batched);
  if (platform != nullptr)
    platform->on_bandwidth_change(std::bind_front(&FairSharing::set_capacity, sharing.get()));
  return sharing;
}

}  // namespace

World::World(const Point& point, Platform* platform)
    : seating_(point),
      platform_(platform),
      sharing_(make_sharing(point, platform_)),
      flows_(*point.machine, queue_, *sharing_, std::bind_front(&World::set_bandwidth, this)),
      network_(seating_, queue_, flows_) {}

void World::run(const std::function<void()>& after_each_instant) {
  const auto play = [&](Time now) {
    play_instant(now);
    after_each_instant();
  };
  if (platform_ != nullptr) {
    platform_->run(std::bind_front(&World::next_instant, this), play);
  } else {
    for (Time now{}; now != EventQueue::never; now = next_instant()) play(now);
  }
}

double World::work() {
  return static_cast<double>(network_.runtime().traffic().messages) +
         work_of_instant_or_rate * static_cast<double>(instants_ + sharing_->rates_found());
}

void World::set_bandwidth(LinkId link, Bandwidth bandwidth) {
  if (platform_ != nullptr) {
    platform_->set_bandwidth(link, bandwidth);
  } else {
    dynamic_cast<FairSharing&>(*sharing_).set_capacity(link, bandwidth);
  }
}

Time World::next_instant() { return std::min(queue_.next_time(), sharing_->next_end()); }

void World::play_instant(Time now) {
  ++instants_;
  queue_.advance_to(now);
  sharing_->fire_ended(now);
  do {
    while (Event* event = queue_.take_due()) event->fire();
    network_.runtime().run();
  } while (queue_.next_time() == now);
  sharing_->settle();
}

}  // namespace collsim::sim
