// Memory, two-sided messages and local work.
#include "mpi/pmpi/backend.hpp"

#include <bit>
#include <climits>
#include <cmath>
#include <cstring>

#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi {
namespace {

using detail::BufferAccess;

// With a NaN or two zeros, a library's minimum and maximum depend on the order of their operands,
// so ranks would disagree. Here NaN always wins, and -0 is less than +0.
template <class Real, bool IsMax>
void keep_extrema(const std::byte* other, std::byte* result, std::uint64_t count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  for (std::uint64_t offset = 0; offset < count * sizeof(Real); offset += sizeof(Real)) {
    Real a{};
    Real b{};
    std::memcpy(&a, other + offset, sizeof a);
    std::memcpy(&b, result + offset, sizeof b);
    const auto first = std::bit_cast<Bits>(IsMax ? std::max(a, b) : std::min(a, b));
    const auto second = std::bit_cast<Bits>(IsMax ? std::max(b, a) : std::min(b, a));
    const Real kept = std::isunordered(a, b)
                          ? std::numeric_limits<Real>::quiet_NaN()
                          : std::bit_cast<Real>(IsMax ? first & second : first | second);
    std::memcpy(result + offset, &kept, sizeof kept);
  }
}

// Null for all but the minimum and maximum of floats and doubles.
decltype(&keep_extrema<float, true>) own_kernel(MPI_Datatype type, MPI_Op op) {
  if (op != MPI_MIN && op != MPI_MAX) return nullptr;
  if (type == MPI_FLOAT)
    return op == MPI_MAX ? keep_extrema<float, true> : keep_extrema<float, false>;
  if (type != MPI_DOUBLE && type != MPI_DOUBLE_PRECISION) return nullptr;
  return op == MPI_MAX ? keep_extrema<double, true> : keep_extrema<double, false>;
}

}  // namespace

std::uint32_t Backend::begin_call(CallResources& resources) {
  auto free = std::ranges::find(calls_, nullptr);
  if (free == calls_.end()) free = calls_.insert(free, nullptr);
  *free = &resources;
  return static_cast<std::uint32_t>(free - calls_.begin());
}

void Backend::forget(const std::vector<Connection>& connections) {
  for (const Connection& connection : connections) {
    send_tags_.erase(connection);
    receive_tags_.erase(connection);
  }
}

std::span<std::byte> Backend::memory_of(const Action& action, const Buffer& buffer) const {
  if (buffer.empty()) return {};
  const CallResources& call = call_of(action);
  const detail::RegionId id = BufferAccess::region(buffer);
  std::byte* region = id < call.regions.size() ? call.regions[id] : scratch_.at(id).get();
  const std::uint64_t width = size_of(buffer.datatype()) * call.width_factor;
  return {region + BufferAccess::offset(buffer) * width, buffer.count() * width};
}

void Backend::allocate(WorldRank /*rank*/, const Buffer& scratch, Where /*where*/) {
  scratch_[BufferAccess::region(scratch)] =
      allocate_bytes(scratch.bytes() * calls_[runtime_.running().call_id]->width_factor);
}

void Backend::release(WorldRank /*rank*/, const Buffer& scratch) {
  scratch_.erase(BufferAccess::region(scratch));
}

std::optional<int> Backend::agreed_tag(std::uint64_t context) {
  if (context == 0) return world_tag;
  const std::optional<int> number = environment::shared_number_of(context);
  return number ? std::optional(first_announced_tag + *number) : std::nullopt;
}

int Backend::tag_for_send(const Action& action) {
  if (const std::optional<int> tag = agreed_tag(action.context)) return *tag;
  const int peer = number(action.peer);
  const auto [entry, is_new] = send_tags_.try_emplace({action.context, peer});
  if (!is_new) return entry->second;
  int& next_tag = next_tags_[static_cast<std::size_t>(peer)];
  if (next_tag == transfers_.max_tag())
    throw RunError("the collectives have used all {} tags of the MPI library.", next_tag);
  entry->second = next_tag++;
  call_of(action).connections->push_back(entry->first);
  send_control(peer, {.kind = Control::announce, .tag = entry->second, .context = action.context});
  return entry->second;
}

void Backend::send(Action& action) {
  const std::span<std::byte> data = memory_of(action, action.source);
  if (action.kind == Action::send) {
    transfers_.send(data.data(), data.size(), number(action.peer), tag_for_send(action),
                    completion_of(action), &action);
    return;
  }
  listen();
  const std::uint64_t offset = BufferAccess::offset(action.source) *
                               size_of(action.source.datatype()) * call_of(action).width_factor;
  send_control(number(action.peer), {.kind = Control::expose,
                                     .context = action.context,
                                     .address = data.empty() ? nullptr : data.data() - offset,
                                     .buffer = action.source});
  runtime_.complete(action);
}

void Backend::receive(Action& action) {
  const bool is_data = action.match_class() == detail::MatchClass::data;
  if (const std::optional<int> tag = agreed_tag(action.context); is_data && tag) {
    receive_data(action, *tag);
  } else if (const auto known = receive_tags_.find({action.context, number(action.peer)});
             is_data && known != receive_tags_.end()) {
    if (!std::exchange(known->second.is_in_use, true))
      call_of(action).connections->push_back(known->first);
    receive_data(action, known->second.tag);
  } else {
    await_control(action);
  }
}

// A message to reduce is received into the result, unless the result is also the operand.
void Backend::receive_data(Action& action, int tag) {
  const std::span<std::byte> target = memory_of(action, action.target);
  const int peer = number(action.peer);
  if (action.kind == Action::recv) {
    transfers_.receive(target.data(), target.size(), peer, tag, completion_of(action), &action);
    return;
  }
  const std::shared_ptr spare(action.operand == action.target ? allocate_bytes(target.size())
                                                              : OwnedBytes());
  transfers_.receive(spare ? spare.get() : target.data(), target.size(), peer, tag,
                     [this, &action, spare, target](const MPI_Status& /*status*/) {
                       reduce_into(action,
                                   spare ? spare.get() : memory_of(action, action.operand).data(),
                                   target.data());
                       runtime_.complete(action);
                     });
}

void Backend::copy(Action& action) {
  const std::span<std::byte> target = memory_of(action, action.target);
  std::memmove(target.data(), memory_of(action, action.source).data(), target.size());
  environment::simulate(environment::Work::copy, target.size(), call_of(action).bytes);
  runtime_.complete(action);
}

// Every operator that collsim serves is commutative.
void Backend::reduce(Action& action) {
  const std::span<std::byte> result = memory_of(action, action.target);
  const std::byte* left = memory_of(action, action.source).data();
  const std::byte* right = memory_of(action, action.operand).data();
  if (right == result.data()) std::swap(left, right);
  if (left != result.data()) std::memmove(result.data(), left, result.size());
  reduce_into(action, right, result.data());
  runtime_.complete(action);
}

// The MPI library's own kernels know all its operators and datatypes.
void Backend::reduce_into(const Action& action, const std::byte* other, std::byte* result) const {
  const CallResources& call = call_of(action);
  const std::uint64_t width = size_of(action.target.datatype()) * call.width_factor;
  const std::uint64_t count = action.target.count();
  environment::simulate(environment::Work::reduction, count * width, call.bytes);
  if (const auto kernel = own_kernel(call.type, call.op)) {
    kernel(other, result, count);
    return;
  }
  for (std::uint64_t done = 0; done < count; done += INT_MAX) {
    const auto piece = static_cast<int>(std::min<std::uint64_t>(count - done, INT_MAX));
    if (PMPI_Reduce_local(other + done * width, result + done * width, piece, call.type, call.op) !=
        MPI_SUCCESS)
      throw RunError("the MPI library cannot apply this operator to this datatype.");
  }
}

}  // namespace collsim::mpi
