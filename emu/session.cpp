#include "emu/session.hpp"

#include "emu/connection.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::emu {

Session::Session(const Setup& launch, Bootstrap& job_bootstrap)
    : setup(launch),
      bootstrap(job_bootstrap),
      progress(bootstrap, setup.timeout),
      exchange(bootstrap, progress) {
  Placement placement(bootstrap, exchange);
  if (!setup.namespace_prefix.empty())
    enter_network_namespace(setup.namespace_prefix + bootstrap.node_name());
  progress.is_oversubscribed = placement.binding.shares_cpu;
  ranks_on_host = static_cast<int>(placement.on_machine.size());
  const DeviceName gpu = setup.open_device ? open_gpu(placement) : DeviceName{};
  arena_ = std::make_unique<Arena>(device_.get());

  const bool on_one_host =
      bootstrap.are_local() ? setup.namespace_prefix.empty() : placement.layout.nodes == 1;
  Connection connection = connect_ranks(
      {setup, on_one_host, placement, exchange, progress, *arena_, device_.get(), gpu});
  router_ = std::make_unique<Router>(std::move(connection.ports), WorldRank{bootstrap.rank()});
  progress.pollers.emplace_back([this] { return poll_fabric(); });
  if (device_) progress.pollers.emplace_back([this] { return device_->poll(); });
  const Port& first_rail = *router_->ports().rails.front();
  info = {.layout = placement.layout,
          .rank = bootstrap.rank(),
          .provider = first_rail.adapter.provider,
          .adapters = std::move(connection.heading),
          .eager_limit = first_rail.protocol.eager_limit(),
          .eager_limit_within_node = router_->port_within_node().protocol.eager_limit(),
          .warnings = std::move(connection.warnings)};
  info.layout.rails = router_->rails();
  for (const std::unique_ptr<Port>& rail : router_->ports().rails)
    info.rails.push_back(rail->adapter);
  choose_stripes();

  if (!bootstrap.are_local()) {
    watch_next_rank(placement, on_one_host);
    exchange.use_fabric(router_.get());
  }
  learn_bindings(placement);
  if (device_) choose_gpu_paths(placement);
  backend_ = std::make_unique<Backend>(
      info.layout, WorldRank{bootstrap.rank()},
      Backend::Resources{*arena_, *router_, device_.get(), ipc_path_.get(), info.stripes});
  collectives_ = std::make_unique<FabricCollectives>(first_rail.adapter, *arena_, *backend_);
  info.offloads = collectives_->algorithms();
}

DeviceName Session::open_gpu(Placement& placement) {
  device_ = setup.open_device();
  std::vector<DeviceName> gpus;
  for (const std::string& address : device_->candidates()) gpus.push_back({address});
  const std::size_t chosen = placement.choose_device(
      exchange, placement.on_machine, placement.locality.distances(gpus), Prefer::unused);
  device_->choose(chosen);
  const Strings all = exchange.allgather(gpus[chosen].pci_address);
  ranks_on_gpu = static_cast<int>(std::ranges::count_if(placement.on_machine, [&](int rank) {
    return all[static_cast<std::size_t>(rank)] == gpus[chosen].pci_address;
  }));
  return gpus[chosen];
}

// A lost message often means that a rank has died. That rank's watcher gets time to say so first.
bool Session::poll_fabric() {
  try {
    return router_->poll();
  } catch (const RunError&) {
    if (const PeerWatch* watch = bootstrap.peer_watch())
      watch->require_alive(std::chrono::seconds(2));
    throw;
  }
}

void Session::choose_stripes() {
  if (device_ || info.layout.nodes == 1) return;
  info.stripes = std::min(setup.stripes, info.layout.rails);
  if (info.stripes > 1)
    info.adapters += fmt::format("; large messages in {} stripes", info.stripes);
  if (info.stripes == setup.stripes) return;
  info.warnings.push_back(fmt::format("nic.stripes is {}, but the job has only {}.", setup.stripes,
                                      counted(info.rails.size(), "rail")));
}

// The adapter's own address is known to be reachable. Without one, the host's name has to do.
void Session::watch_next_rank(const Placement& placement, bool on_one_host) {
  if (bootstrap.size() == 1) return;
  PeerWatch& watch = *bootstrap.peer_watch();
  const std::string address = on_one_host ? "127.0.0.1" : info.rails.front().ip_address;
  const int next = (bootstrap.rank() + 1) % bootstrap.size();
  const auto index = static_cast<std::size_t>(next);
  const Strings theirs = unpack(exchange.allgather(pack({address, watch.listen(address)}))[index]);
  const std::string& host = theirs[0].empty() ? placement.node_names[index] : theirs[0];
  if (!exchange.all_true(watch.watch(next, host, theirs[1]))) {
    info.warnings.emplace_back(
        "the nodes do not reach one another by TCP, so a rank that dies may go unnoticed until "
        "--timeout. `srun -K` ends such a job at once.");
  }
}

void Session::learn_bindings(const Placement& placement) {
  const std::array own{placement.locality.socket(), placement.binding.shares_core ? 1 : 0};
  bool is_crowded = false;
  for (const std::string& bytes : exchange.allgather(to_bytes(own))) {
    const auto [socket, shares_core] = from_bytes<std::array<int, 2>>(bytes);
    info.sockets.push_back(socket);
    is_crowded = is_crowded || shares_core != 0;
  }
  if (is_crowded)
    info.warnings.emplace_back(
        "there are more ranks than cores, so times include waiting for one.");
}

// Both ends of a message must use the same path, so a path is used only if it works on all ranks.
void Session::choose_gpu_paths(const Placement& placement) {
  const Port* shared_memory = router_->ports().shared_memory.get();
  const Span trial = arena_->take(1, Space::device);
  const bool is_direct = exchange.all_true(
      !setup.always_stage && std::ranges::all_of(router_->all_ports(), [&](Port* port) {
        return port == shared_memory || port->endpoint.can_register(*trial.block);
      }));
  const bool has_ipc = !setup.always_stage && ipc_works(*trial.block, placement.on_node);
  arena_->give_back(trial);

  for (Port* port : router_->all_ports()) {
    if (is_direct && port != shared_memory) {
      port->gpu_path = std::make_unique<GpuDirectPath>(port->protocol, *device_);
    } else {
      port->gpu_path =
          std::make_unique<StagedPath>(port->protocol, *arena_, *device_, setup.staging_chunk);
    }
  }
  const std::string between = is_direct ? "direct" : "staged";
  std::string within = shared_memory != nullptr ? "staged" : between;
  if (has_ipc) {
    ipc_path_ = std::make_unique<IpcPath>(router_->port_within_node().protocol, *arena_, *device_);
    within = "ipc";
  }
  info.gpu_path = info.layout.nodes == 1 ? within : between;
  if (info.layout.ranks_per_node > 1 && within != info.gpu_path)
    info.gpu_path = within + "+" + between;
}

bool Session::ipc_works(Block& trial, const std::vector<int>& neighbours) {
  const std::optional<GpuDevice::IpcHandle> handle = device_->export_memory(trial.memory.get());
  const Strings handles = exchange.allgather(handle ? to_bytes(*handle) : "");
  return exchange.all_true(
      handle && std::ranges::all_of(neighbours, [&](int rank) {
        const std::string& theirs = handles[static_cast<std::size_t>(rank)];
        return rank == bootstrap.rank() ||
               (!theirs.empty() &&
                device_->map_memory(from_bytes<GpuDevice::IpcHandle>(theirs)) != nullptr);
      }));
}

void Session::throw_stall() const {
  throw RunError("stalls for {} s (--timeout):{}{}", setup.timeout.count(),
                 backend_->runtime().describe_waits(),
                 info.adapters.empty() ? "" : "\n  Adapters: " + info.adapters);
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
  for (Port* port : router_->all_ports()) port->endpoint.detach_all();
  if (ipc_path_) ipc_path_->unmap_all();
  exchange.barrier();
  router_->deactivate_rails();
  arena_->trim();
}

// A finished send may not have been delivered, so the last barrier cannot be on the fabric.
void Session::finish() {
  exchange.barrier();
  if (PeerWatch* watch = bootstrap.peer_watch()) watch->stop_watching();
  exchange.use_fabric(nullptr);
  exchange.barrier();
}

}  // namespace collsim::emu
