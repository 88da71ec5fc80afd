#include "emu/session.hpp"

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// The size at which the receiver's copy starts to cost more than a rendezvous handshake.
std::size_t default_eager_limit(const std::string& provider) {
  return std::size_t{provider == "shm" ? 16U : 64U} << 10U;
}

}  // namespace

Session::Session(const Setup& launch, Bootstrap& job_bootstrap)
    : setup(launch), bootstrap(job_bootstrap), progress(bootstrap, setup.timeout) {
  find_neighbours();
  if (!setup.namespace_prefix.empty())
    enter_network_namespace(setup.namespace_prefix + bootstrap.node_name());
  const auto place = std::ranges::find(neighbours_, bootstrap.rank()) - neighbours_.begin();
  const Locality locality(static_cast<int>(place), ranks_on_host, !bootstrap.are_local());
  progress.is_oversubscribed = locality.is_oversubscribed();

  if (setup.open_device) {
    device_ = setup.open_device();
    const std::vector<std::string> gpus = device_->candidates();
    const std::size_t chosen = choose_near(locality, gpus, Prefer::unused);
    device_->choose(chosen);
    progress.exchange(gpus[chosen]);
    ranks_on_gpu = static_cast<int>(std::ranges::count_if(
        neighbours_, [&](int rank) { return bootstrap.read(rank) == gpus[chosen]; }));
  }
  const bool on_one_host = ranks_on_host == bootstrap.size() && setup.namespace_prefix.empty();
  const std::vector<ProviderInfo> providers = find_providers(
      {setup.provider, setup.interface, on_one_host, device_ && !setup.always_stage});
  std::vector<std::string> adapters;
  std::ranges::transform(providers, std::back_inserter(adapters), &ProviderInfo::pci_address);
  const ProviderInfo& provider_info = providers[choose_near(locality, adapters, Prefer::near)];
  connect(provider_info);
  backend_ = std::make_unique<Backend>(layout, WorldRank{bootstrap.rank()}, choose_paths());
  collectives_ = std::make_unique<FabricCollectives>(provider_info, *backend_);
}

Session::~Session() {
  if (endpoint_) endpoint_->stop();
}

void Session::find_neighbours() {
  const std::string own = bootstrap.node_name();
  progress.exchange(own);
  std::vector<std::string> names;
  for (int rank = 0; rank < bootstrap.size(); ++rank) {
    names.push_back(bootstrap.read(rank));
    if (bootstrap.are_local() || names.back() == own) neighbours_.push_back(rank);
  }
  layout = layout_of(names);
  ranks_on_host = static_cast<int>(neighbours_.size());
}

std::size_t Session::choose_near(const Locality& locality,
                                 const std::vector<std::string>& pci_addresses, Prefer prefer) {
  progress.exchange(locality.nearness(pci_addresses));
  std::vector<std::string> nearness;
  for (const int rank : neighbours_) {
    if (rank <= bootstrap.rank()) nearness.push_back(bootstrap.read(rank));
  }
  return choose_device(nearness, prefer);
}

void Session::connect(const ProviderInfo& provider_info) {
  provider = provider_info.provider;
  endpoint_ = std::make_unique<FabricEndpoint>(provider_info, setup.restrictions, device_.get());
  arena_ = std::make_unique<Arena>(device_.get());
  protocol_ =
      std::make_unique<FabricProtocol>(*endpoint_, *arena_, bootstrap.rank(), bootstrap.size(),
                                       setup.eager_limit.value_or(default_eager_limit(provider)));
  progress.exchange(endpoint_->address());
  for (int rank = 0; rank < bootstrap.size(); ++rank) endpoint_->add_peer(bootstrap.read(rank));
  // No message may reach a rank that does not yet know its sender.
  progress.exchange();
  progress.pollers.emplace_back([this] { return protocol_->poll(); });
  if (device_) progress.pollers.emplace_back([this] { return device_->poll(); });
}

// Both ends of a message must use the same path, so a path is used only if it works on all ranks.
Backend::Resources Session::choose_paths() {
  if (!device_) return {*arena_, *endpoint_, *protocol_, nullptr, *protocol_, *protocol_};
  const Span trial = arena_->take(1, Space::device);
  const bool is_direct =
      progress.all_true(!setup.always_stage && endpoint_->can_register(*trial.block));
  const bool has_ipc = !setup.always_stage && ipc_works(*trial.block);
  arena_->give_back(trial);

  if (is_direct) {
    fabric_path_ = std::make_unique<GpuDirectPath>(*protocol_);
  } else {
    fabric_path_ = std::make_unique<StagedPath>(*protocol_, *arena_, *device_, setup.staging_chunk);
  }
  if (has_ipc) ipc_path_ = std::make_unique<IpcPath>(*protocol_, *arena_, *device_);
  const std::string by_fabric = is_direct ? "direct" : "staged";
  gpu_path = by_fabric;
  if (has_ipc && layout.nodes == 1) gpu_path = "ipc";
  if (has_ipc && layout.nodes > 1 && layout.ranks_per_node > 1) gpu_path = "ipc+" + by_fabric;
  return {*arena_,      *endpoint_, *protocol_, device_.get(), has_ipc ? *ipc_path_ : *fabric_path_,
          *fabric_path_};
}

bool Session::ipc_works(Block& trial) {
  const std::optional<GpuDevice::IpcHandle> handle = device_->export_memory(trial.memory.get());
  progress.exchange(handle ? to_bytes(*handle) : "");
  const int node = layout.node_of(WorldRank{bootstrap.rank()});
  return progress.all_true(
      handle && std::ranges::all_of(neighbours_, [&](int rank) {
        if (rank == bootstrap.rank() || layout.node_of(WorldRank{rank}) != node) return true;
        const std::string theirs = bootstrap.read(rank);
        return !theirs.empty() &&
               device_->map_memory(from_bytes<GpuDevice::IpcHandle>(theirs)) != nullptr;
      }));
}

void Session::start(Task task) {
  backend_->runtime().spawn(WorldRank{bootstrap.rank()}, std::move(task));
  backend_->runtime().run();
}

void Session::test() {
  progress.poll_once();
  backend_->runtime().run();
}

void Session::wait() {
  detail::Runtime& runtime = backend_->runtime();
  wait_until([&] {
    runtime.run();
    return runtime.finished();
  });
}

void Session::copy(const Span& source, const Span& target) {
  bool is_done = false;
  backend_->copy(source, target, [&] { is_done = true; });
  if (!progress.until([&] { return is_done; })) throw RunError("waits in vain for its GPU");
}

void Session::release_memory() {
  backend_->provide({});
  if (ipc_path_) {
    ipc_path_->unmap_all();
    progress.exchange();
  }
  arena_->trim();
}

}  // namespace collsim::emu
