#include "emu/session.hpp"

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// Where a copy at the receiver comes to cost more than a word with the sender.
std::size_t default_eager_limit(const std::string& provider) {
  return std::size_t{provider == "shm" ? 16U : 64U} << 10U;
}

}  // namespace

Session::Session(const Setup& launch, Peers& job_peers)
    : setup(launch), peers(job_peers), waiter(peers, setup.timeout) {
  find_neighbours();
  if (!setup.namespace_prefix.empty())
    enter_network_namespace(setup.namespace_prefix + peers.node_name());
  const auto place = std::ranges::find(neighbours_, peers.rank()) - neighbours_.begin();
  const Locality locality(static_cast<int>(place), ranks_on_host, !peers.are_local());
  waiter.cores_are_short = locality.cores_are_short();

  if (setup.open_device) {
    device_ = setup.open_device();
    const std::vector<std::string> gpus = device_->candidates();
    const std::size_t chosen = choose_near(locality, gpus, Prefer::unused);
    device_->choose(chosen);
    waiter.exchange(gpus[chosen]);
    ranks_on_gpu = static_cast<int>(std::ranges::count_if(
        neighbours_, [&](int rank) { return peers.read(rank) == gpus[chosen]; }));
  }
  const bool on_one_host = ranks_on_host == peers.size() && setup.namespace_prefix.empty();
  const std::vector<Offer> offers =
      find_offers({setup.provider, setup.interface, on_one_host, device_ && !setup.always_stage});
  std::vector<std::string> adapters;
  std::ranges::transform(offers, std::back_inserter(adapters), &Offer::pci_address);
  const Offer& offer = offers[choose_near(locality, adapters, Prefer::near)];
  connect(offer);
  backend_ = std::make_unique<Backend>(layout, WorldRank{peers.rank()}, choose_carriers());
  offload_ = std::make_unique<Offload>(offer, *backend_);
}

Session::~Session() {
  if (endpoint_) endpoint_->stop();
}

void Session::find_neighbours() {
  const std::string own = peers.node_name();
  waiter.exchange(own);
  std::vector<std::string> names;
  for (int rank = 0; rank < peers.size(); ++rank) {
    names.push_back(peers.read(rank));
    if (peers.are_local() || names.back() == own) neighbours_.push_back(rank);
  }
  layout = layout_of(names);
  ranks_on_host = static_cast<int>(neighbours_.size());
}

std::size_t Session::choose_near(const Locality& locality,
                                 const std::vector<std::string>& pci_addresses, Prefer prefer) {
  waiter.exchange(locality.nearness(pci_addresses));
  std::vector<std::string> nearness;
  for (const int rank : neighbours_) {
    if (rank <= peers.rank()) nearness.push_back(peers.read(rank));
  }
  return choose_device(nearness, prefer);
}

void Session::connect(const Offer& offer) {
  provider = offer.provider;
  endpoint_ = std::make_unique<Endpoint>(offer, setup.demands, device_.get());
  arena_ = std::make_unique<Arena>(device_.get());
  messenger_ =
      std::make_unique<Messenger>(*endpoint_, *arena_, peers.rank(), peers.size(),
                                  setup.eager_limit.value_or(default_eager_limit(provider)));
  waiter.exchange(endpoint_->address());
  for (int rank = 0; rank < peers.size(); ++rank) endpoint_->add_peer(peers.read(rank));
  // No message may reach a rank that does not yet know its sender.
  waiter.exchange();
  waiter.pollers.emplace_back([this] { return messenger_->poll(); });
  if (device_) waiter.pollers.emplace_back([this] { return device_->poll(); });
}

// Both ends of a message must take the same path, so each is tried, and used if it works
// everywhere.
Backend::Means Session::choose_carriers() {
  if (!device_) return {*arena_, *endpoint_, *messenger_, nullptr, *messenger_, *messenger_};
  const Span trial = arena_->take(1, Space::device);
  const bool is_direct = waiter.agree(!setup.always_stage && endpoint_->can_register(*trial.block));
  const bool has_ipc = !setup.always_stage && ipc_works(*trial.block);
  arena_->give_back(trial);

  if (is_direct) {
    fabric_carrier_ = std::make_unique<DirectCarrier>(*messenger_);
  } else {
    fabric_carrier_ =
        std::make_unique<StagedCarrier>(*messenger_, *arena_, *device_, setup.staging_chunk);
  }
  if (has_ipc) ipc_carrier_ = std::make_unique<IpcCarrier>(*messenger_, *arena_, *device_);
  const std::string by_fabric = is_direct ? "direct" : "staged";
  gpu_path = by_fabric;
  if (has_ipc && layout.nodes == 1) gpu_path = "ipc";
  if (has_ipc && layout.nodes > 1 && layout.ranks_per_node > 1) gpu_path = "ipc+" + by_fabric;
  return {*arena_,
          *endpoint_,
          *messenger_,
          device_.get(),
          has_ipc ? *ipc_carrier_ : *fabric_carrier_,
          *fabric_carrier_};
}

bool Session::ipc_works(Block& trial) {
  const std::optional<Device::IpcHandle> handle = device_->export_memory(trial.memory.get());
  waiter.exchange(handle ? to_bytes(*handle) : "");
  const int node = layout.node_of(WorldRank{peers.rank()});
  return waiter.agree(handle && std::ranges::all_of(neighbours_, [&](int rank) {
                        if (rank == peers.rank() || layout.node_of(WorldRank{rank}) != node)
                          return true;
                        const std::string theirs = peers.read(rank);
                        return !theirs.empty() &&
                               device_->map_memory(from_bytes<Device::IpcHandle>(theirs)) !=
                                   nullptr;
                      }));
}

void Session::start(Task task) {
  backend_->runtime().spawn(WorldRank{peers.rank()}, std::move(task));
  backend_->runtime().run();
}

void Session::test() {
  waiter.poll_once();
  backend_->runtime().run();
}

void Session::wait() {
  detail::Runtime& runtime = backend_->runtime();
  const bool has_ended = waiter.until([&] {
    runtime.run();
    return runtime.finished();
  });
  if (!has_ended)
    throw RunError("stalls for {} s (--timeout):{}", setup.timeout.count(),
                   runtime.describe_waits());
}

void Session::copy(const Span& source, const Span& target) {
  bool is_done = false;
  backend_->copy(source, target, [&] { is_done = true; });
  if (!waiter.until([&] { return is_done; })) throw RunError("waits in vain for its GPU");
}

void Session::release_memory() {
  backend_->provide({});
  if (ipc_carrier_) {
    ipc_carrier_->unmap_all();
    waiter.exchange();
  }
  arena_->trim();
}

}  // namespace collsim::emu
