#include "emu/fabric_collectives.hpp"

#include "models/base/errors.hpp"

namespace collsim::emu {
namespace {

// When a collective's message outgrows its eager buffer, ofi_rxm hangs or corrupts its heap. So on
// that provider a large call is made as several small ones.
constexpr std::uint64_t largest_safe_message = 16'384;

Buffer piece_of(const Buffer& buffer, std::uint64_t first, std::uint64_t most) {
  return buffer.slice(first, std::min(most, buffer.count() - first));
}

std::optional<fi_datatype> to_fabric(Datatype datatype) {
  static constexpr auto types = std::to_array<std::optional<fi_datatype>>(
      {FI_INT8, FI_UINT8, FI_INT32, FI_UINT32, FI_INT64, FI_UINT64, {}, {}, FI_FLOAT, FI_DOUBLE});
  return types.at(static_cast<std::size_t>(datatype));
}

fi_op to_fabric(Op op) {
  static constexpr std::array ops{FI_SUM, FI_PROD, FI_MIN, FI_MAX};
  return ops.at(static_cast<std::size_t>(op));
}

}  // namespace

FabricCollectives::FabricCollectives(const ProviderInfo& provider_info, Arena& arena,
                                     Backend& backend)
    : provider_(provider_info.provider),
      provider_info_(with_collectives(provider_info)),
      arena_(arena),
      backend_(backend) {}

std::vector<Algorithm> FabricCollectives::algorithms() {
  std::vector<Algorithm> all;
  for (const auto& [operation, run] :
       {std::pair(Operation::barrier, &FabricCollectives::barrier),
        std::pair(Operation::allreduce, &FabricCollectives::allreduce),
        std::pair(Operation::allgather, &FabricCollectives::allgather),
        std::pair(Operation::bcast, &FabricCollectives::bcast),
        std::pair(Operation::scatter, &FabricCollectives::scatter)}) {
    all.push_back(
        {.operation = operation,
         .name = std::string(name),
         .summary = "libfabric's fi_collective",
         .refusal = [this](const Job& job, const Settings& /*settings*/) { return refusal(job); },
         .run = std::bind_front(run, this)});
  }
  return all;
}

std::string FabricCollectives::refusal(const Job& job) const {
  if (!provider_info_.info)
    return fmt::format("the provider {} has no fi_collective, as \"tcp;ofi_rxm\" does", provider_);
  if ((provider_info_.info->domain_attr->mr_mode & FI_MR_LOCAL) != 0)
    return "the provider's collectives need registered buffers";
  if (job.memory == Memory::gpu) return "it takes host buffers only";
  if (job.in_place && job.operation != Operation::bcast)
    return "fi_collective has no in-place form";
  if (job.operation == Operation::allreduce && !to_fabric(job.datatype))
    return "fi_collective has no 16-bit floats";
  return {};
}

void FabricCollectives::join(Exchange& exchange, ProgressEngine& progress) {
  if (endpoint_) return;
  endpoint_ = std::make_unique<FabricEndpoint>(provider_info_, arena_, nullptr);
  const Strings addresses = exchange.allgather(endpoint_->address());
  for (const std::string& address : addresses) endpoint_->add_peer(address);
  exchange.barrier();
  progress.pollers.emplace_back([this] { return endpoint_->poll(); });

  fi_av_set_attr everyone{};
  everyone.count = addresses.size();
  everyone.end_addr = everyone.count - 1;
  everyone.stride = 1;
  open_fid(members_, "fi_av_set", [&](auto** out) {
    return fi_av_set(endpoint_->address_vector(), &everyone, out, nullptr);
  });
  fi_addr_t world = 0;
  require_success(fi_av_set_addr(members_.get(), &world), "fi_av_set_addr");
  open_fid(group_, "fi_join_collective", [&](auto** out) {
    return fi_join_collective(endpoint_->handle(), world, members_.get(), 0, out, nullptr);
  });
  const bool has_joined = progress.until([this] {
    std::uint32_t event = 0;
    fi_eq_entry entry{};
    const ssize_t result = fi_eq_read(endpoint_->events(), &event, &entry, sizeof entry, 0);
    if (result != -FI_EAGAIN) require_success(result, "joining the group");
    return result > 0 && event == FI_JOIN_COMPLETE;
  });
  if (!has_joined) throw RunError("waits in vain to join the provider's group");
  group_address_ = fi_mc_addr(group_.get());
}

Request FabricCollectives::start(const FabricEndpoint::Post& post) {
  detail::Runtime& runtime = backend_.runtime();
  detail::Action& action = runtime.prepare(detail::Action::pause, Where::current());
  endpoint_->post(-1, post, [&runtime, &action] { runtime.complete(action); });
  return runtime.request_for(action);
}

Task FabricCollectives::barrier(Comm /*comm*/, Call /*call*/) {
  const FabricEndpoint::Post post = [this](void* context) {
    return fi_barrier(endpoint_->handle(), group_address_, context);
  };
  co_await start(post);
}

// The elements in one fi_collective call, when a message may hold `copies` times as many.
std::uint64_t FabricCollectives::step_for(const Buffer& buffer, int copies) const {
  const std::uint64_t safe =
      largest_safe_message / size_of(buffer.datatype()) / static_cast<std::uint64_t>(copies);
  return provider_.ends_with("ofi_rxm") ? std::min(std::max<std::uint64_t>(safe, 1), buffer.count())
                                        : buffer.count();
}

Task FabricCollectives::allreduce(Comm /*comm*/, Call call) {
  const std::uint64_t step = step_for(call.input, 1);
  for (std::uint64_t first = 0; first < call.input.count(); first += step) {
    const Buffer input = piece_of(call.input, first, step);
    const FabricEndpoint::Post post = [&](void* context) {
      return fi_allreduce(endpoint_->handle(), address_of(input), input.count(), nullptr,
                          address_of(piece_of(call.output, first, step)), nullptr, group_address_,
                          to_fabric(input.datatype()).value_or(FI_UINT8), to_fabric(call.op), 0,
                          context);
    };
    co_await start(post);
  }
}

Task FabricCollectives::allgather(Comm comm, Call call) {
  const std::uint64_t step = step_for(call.input, 1);
  const auto ranks = static_cast<std::uint64_t>(comm.size());
  const Scratch packed = comm.scratch(call.input, step < call.input.count() ? step * ranks : 0);
  for (std::uint64_t first = 0; first < call.input.count(); first += step) {
    const Buffer input = piece_of(call.input, first, step);
    const Buffer all = packed.empty() ? call.output : packed.first(input.count() * ranks);
    const FabricEndpoint::Post post = [&](void* context) {
      return fi_allgather(endpoint_->handle(), address_of(input), input.bytes(), nullptr,
                          address_of(all), nullptr, group_address_, FI_UINT8, 0, context);
    };
    co_await start(post);
    for (int rank = 0; rank < comm.size(); ++rank) {
      co_await comm.copy(all.split(comm.size())[rank],
                         into(piece_of(call.output.split(comm.size())[rank], first, step)));
    }
  }
}

// The provider overruns the buffer unless the count is a multiple of the ranks, hence the padding.
Task FabricCollectives::bcast(Comm comm, Call call) {
  const auto ranks = static_cast<std::uint64_t>(comm.size());
  const std::uint64_t step = std::max(step_for(call.output, 1) / ranks, std::uint64_t{1}) * ranks;
  for (std::uint64_t first = 0; first < call.output.count(); first += step) {
    const Buffer data = piece_of(call.output, first, step);
    const std::uint64_t excess = data.count() % ranks;
    const Scratch padded = comm.scratch(data, excess == 0 ? 0 : data.count() + ranks - excess);
    const Buffer whole = padded.empty() ? data : static_cast<const Buffer&>(padded);
    const FabricEndpoint::Post post = [&](void* context) {
      return fi_broadcast(endpoint_->handle(), address_of(whole), whole.bytes(), nullptr,
                          group_address_, static_cast<fi_addr_t>(call.root), FI_UINT8, 0, context);
    };
    if (comm.rank() == call.root) co_await comm.copy(data, into(whole.first(data.count())));
    co_await start(post);
    if (comm.rank() != call.root) co_await comm.copy(whole.first(data.count()), into(data));
  }
}

Task FabricCollectives::scatter(Comm comm, Call call) {
  const std::uint64_t step = step_for(call.output, comm.size());
  const auto ranks = static_cast<std::uint64_t>(comm.size());
  const bool packs = comm.rank() == call.root && step < call.output.count();
  const Scratch packed = comm.scratch(call.output, packs ? step * ranks : 0);
  for (std::uint64_t first = 0; first < call.output.count(); first += step) {
    const Buffer output = piece_of(call.output, first, step);
    const Buffer all = packs ? packed.first(output.count() * ranks) : call.input;
    for (int rank = 0; packs && rank < comm.size(); ++rank) {
      co_await comm.copy(piece_of(call.input.split(comm.size())[rank], first, step),
                         into(all.split(comm.size())[rank]));
    }
    const FabricEndpoint::Post post = [&](void* context) {
      return fi_scatter(endpoint_->handle(), address_of(all), output.bytes(), nullptr,
                        address_of(output), nullptr, group_address_,
                        static_cast<fi_addr_t>(call.root), FI_UINT8, 0, context);
    };
    co_await start(post);
  }
}

}  // namespace collsim::emu
