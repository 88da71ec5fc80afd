#include "mpi/pmpi/collective_engine.hpp"

#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi {

struct CollectiveCall {
  std::shared_ptr<Communicator> communicator;
  Arguments arguments;
  std::shared_ptr<const Choices::Choice> choice{};
  const Variant* variant = nullptr;
  CallResources resources{};
  std::uint64_t slot = 0;  // 0 for a blocking call
  MPI_Request request = MPI_REQUEST_NULL;
  int request_tag = 0;
  bool is_done = false;
};

namespace {

using detail::Region;

// Non-blocking calls on one communicator that can be under way together. Later ones queue.
constexpr std::uint64_t non_blocking_slots = 16;

Call call_from(const Arguments& arguments) {
  const auto buffer = [&](Region region, const Staging& staging) {
    return detail::BufferAccess::make(static_cast<detail::RegionId>(region),
                                      staging.bytes() / arguments.element_bytes,
                                      arguments.job.datatype, Memory::host);
  };
  const Job& job = arguments.job;
  if (job.in_place) {
    const Buffer both = buffer(Region::in_place, arguments.output);
    return {both, both, job.op, job.root};
  }
  Call call{buffer(Region::input, arguments.input), buffer(Region::output, arguments.output),
            job.op, job.root};
  if (arguments.input_has_blocks) call.input_offsets = arguments.input.offsets().data();
  if (arguments.output_has_blocks) call.output_offsets = arguments.output.offsets().data();
  return call;
}

}  // namespace

CollectiveEngine::CollectiveEngine(Backend& backend, Transfers& transfers)
    : backend_(backend), transfers_(transfers) {
  PMPI_Comm_dup(MPI_COMM_SELF, &self_);
}

const Layout& CollectiveEngine::layout_of(Communicator& communicator) {
  detail::Runtime& runtime = backend_.runtime();
  Communicator::Group& group = *communicator.group;
  if (group.rank_group) return runtime.rank_group(*group.rank_group).layout;
  std::vector<WorldRank> members(group.members.size());
  std::ranges::transform(group.members, members.begin(), [](int rank) { return WorldRank{rank}; });
  const std::uint32_t index = runtime.add_rank_group(
      rank_group_of(std::move(members), runtime.rank_group(0).layout), group.id);
  group.rank_group = index;
  return runtime.rank_group(index).layout;
}

std::shared_ptr<const Choices::Choice> CollectiveEngine::run(
    const std::shared_ptr<Communicator>& communicator, Arguments arguments, MPI_Request* request) {
  const Layout& layout = layout_of(*communicator);
  arguments.job = placed_on(arguments.job, layout);
  const auto call =
      std::make_shared<CollectiveCall>(CollectiveCall{communicator, std::move(arguments)});
  call->choice = choices().choose(call->arguments.job, layout, communicator->group->id,
                                  communicator->rank == 0);
  call->variant = &call->choice->variant;
  post(call, request);
  return call->choice;
}

void CollectiveEngine::barrier(const std::shared_ptr<Communicator>& communicator, MPI_Comm handle) {
  if (settings().is_native || !communicator) return;
  if (communicator->is_inter()) {
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Ibarrier(handle, &request);
    wait(&request, MPI_STATUS_IGNORE);
    return;
  }
  layout_of(*communicator);
  post(std::make_shared<CollectiveCall>(
           CollectiveCall{communicator, describe_barrier({}), nullptr, &choices().barrier()}),
       nullptr);
}

void CollectiveEngine::post(const std::shared_ptr<CollectiveCall>& call, MPI_Request* request) {
  Communicator& communicator = *call->communicator;
  Arguments& arguments = call->arguments;
  std::byte* input = arguments.input.open(true);
  std::byte* output = arguments.output.open(arguments.output_is_source);
  call->resources = {{input, output, output},
                     std::max(arguments.input.bytes(), arguments.output.bytes()),
                     arguments.type,
                     arguments.op,
                     arguments.element_bytes / size_of(arguments.job.datatype),
                     &communicator.connections};
  if (request != nullptr) {
    call->slot = 1 + communicator.non_blocking_calls++ % non_blocking_slots;
    call->request_tag = next_request_tag_ = next_request_tag_ % (transfers_.max_tag() - 1) + 1;
    PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, call->request_tag, self_, request);
    pending_.insert(call->request = *request);
  }
  auto& slot = communicator.slots[call->slot];
  slot.push_back(call);
  if (slot.size() == 1) start(call);
  for (backend_.runtime().run(); request == nullptr && !call->is_done; backend_.runtime().run())
    transfers_.wait();
}

void CollectiveEngine::start(const std::shared_ptr<CollectiveCall>& call) {
  const Communicator& communicator = *call->communicator;
  const WorldRank rank{communicator.group->members[static_cast<std::size_t>(communicator.rank)]};
  backend_.runtime().spawn(rank, execute(call)).call_id = backend_.begin_call(call->resources);
}

Task CollectiveEngine::execute(std::shared_ptr<CollectiveCall> call) {
  detail::Runtime& runtime = backend_.runtime();
  Communicator& communicator = *call->communicator;
  // The blocking calls of MPI_COMM_WORLD have context 0, which needs no announcement.
  const Comm comm =
      communicator.is_world && call->slot == 0
          ? runtime.world(WorldRank{communicator.rank})
          : runtime.on_rank_group(communicator.group->rank_group.value_or(0), communicator.rank)
                .tagged(communicator.id)
                .tagged(call->slot);
  co_await (*call->variant)(comm, call_from(call->arguments));

  environment::await_acknowledgements();
  backend_.end_call(runtime.running().call_id);
  if (!call->arguments.output_is_source) call->arguments.output.unpack();
  call->is_done = true;
  if (call->slot != 0) complete_request(*call);
  auto& slot = communicator.slots[call->slot];
  slot.pop_front();
  if (!slot.empty()) start(slot.front());
}

void CollectiveEngine::complete_request(const CollectiveCall& call) {
  PMPI_Send(nullptr, 0, MPI_BYTE, 0, call.request_tag, self_);
  pending_.erase(call.request);
  if (has_pending_calls()) return;
  for (MPI_Datatype type : std::exchange(freed_types_, {})) PMPI_Type_free(&type);
}

int CollectiveEngine::free_type(MPI_Datatype* type) {
  if (!has_pending_calls()) return PMPI_Type_free(type);
  freed_types_.push_back(std::exchange(*type, MPI_DATATYPE_NULL));
  return MPI_SUCCESS;
}

int CollectiveEngine::wait_any(std::span<MPI_Request> requests, int* index, MPI_Status* status) {
  const auto count = static_cast<int>(requests.size());
  const auto is_pending = [&](MPI_Request request) { return pending_.contains(request); };
  if (!has_pending_calls()) return PMPI_Waitany(count, requests.data(), index, status);
  if (std::ranges::none_of(requests, is_pending)) {
    // Only a test tells whether all the requests are inactive. SMPI's takes eager sends for such.
    int is_complete = 0;
    const int error = PMPI_Testany(count, requests.data(), index, &is_complete, status);
    if (error != MPI_SUCCESS || (is_complete != 0 && *index != MPI_UNDEFINED)) return error;
    if (is_complete != 0) return PMPI_Waitany(count, requests.data(), index, status);
  }
  std::vector<MPI_Request> others(requests.size());
  while (has_pending_calls()) {
    // The request of a pending call cannot complete before one of our transfers does.
    std::ranges::replace_copy_if(requests, others.begin(), is_pending, MPI_REQUEST_NULL);
    const Transfers::Completion completion = transfers_.wait(others);
    if (completion.index != MPI_UNDEFINED) {
      const auto place = static_cast<std::size_t>(*index = completion.index);
      requests[place] = others[place];
      if (status != MPI_STATUS_IGNORE) *status = completion.status;
      return completion.error;
    }
    backend_.runtime().run();
  }
  return PMPI_Waitany(count, requests.data(), index, status);
}

int CollectiveEngine::wait(MPI_Request* request, MPI_Status* status) {
  int index = 0;
  return has_pending_calls() ? wait_any({request, 1}, &index, status) : PMPI_Wait(request, status);
}

}  // namespace collsim::mpi
