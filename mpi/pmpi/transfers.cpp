#include "mpi/pmpi/transfers.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "models/base/errors.hpp"
#include "mpi/pmpi/environment.hpp"

namespace collsim::mpi {
namespace {

void require_success(int error) {
  if (error == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  PMPI_Error_string(error, text.data(), &length);
  throw RunError("a message of a collective failed: {}.", text.data());
}

// Calls `post(count, type)`. MPI's counts are ints, so 2 GiB or more need a datatype of their own.
void post_bytes(std::uint64_t bytes, const auto& post) {
  environment::await_acknowledgements();
  if (bytes <= INT_MAX) {
    require_success(post(static_cast<int>(bytes), MPI_BYTE));
    return;
  }
  constexpr int piece = 1 << 30;
  std::array<MPI_Datatype, 2> types{MPI_DATATYPE_NULL, MPI_BYTE};
  PMPI_Type_contiguous(piece, MPI_BYTE, types.data());
  const std::array counts{static_cast<int>(bytes / piece), static_cast<int>(bytes % piece)};
  const std::array<MPI_Aint, 2> starts{0, static_cast<MPI_Aint>(bytes - bytes % piece)};
  MPI_Datatype whole = MPI_DATATYPE_NULL;
  PMPI_Type_create_struct(2, counts.data(), starts.data(), types.data(), &whole);
  PMPI_Type_commit(&whole);
  require_success(post(1, whole));
  PMPI_Type_free(&whole);
  PMPI_Type_free(types.data());
}

}  // namespace

std::uint64_t bytes_in(MPI_Status status) {
  int bytes = 0;
  PMPI_Get_count(&status, MPI_BYTE, &bytes);
  if (bytes >= 0) return static_cast<std::uint64_t>(bytes);
  MPI_Count large = 0;
  PMPI_Get_elements_x(&status, MPI_BYTE, &large);
  return static_cast<std::uint64_t>(large);
}

Transfers::Transfers() {
  PMPI_Comm_dup(MPI_COMM_WORLD, &world_);
  PMPI_Comm_set_errhandler(world_, MPI_ERRORS_RETURN);
  int* max_tag = nullptr;
  int has_it = 0;
  PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&max_tag), &has_it);
  max_tag_ = *max_tag;
}

void Transfers::close() {
  for (Transfer& transfer : transfers_) {
    if (transfer.bytes_expected >= 0) PMPI_Cancel(&transfer.request);
    PMPI_Wait(&transfer.request, MPI_STATUS_IGNORE);
  }
  PMPI_Comm_free(&world_);
}

void Transfers::send(const void* data, std::uint64_t bytes, int peer, int tag, Done done,
                     const detail::Action* action) {
  transfers_.push_back({std::move(done), -1, action, peer, environment::is_buffered(bytes)});
  post_bytes(bytes, [&](int count, MPI_Datatype type) {
    return PMPI_Isend(data, count, type, peer, tag, world_, &transfers_.back().request);
  });
}

void Transfers::receive(void* data, std::uint64_t bytes, int peer, int tag, Done done,
                        const detail::Action* action) {
  transfers_.push_back({std::move(done), static_cast<std::int64_t>(bytes), action});
  post_bytes(bytes, [&](int count, MPI_Datatype type) {
    return PMPI_Irecv(data, count, type, peer, tag, world_, &transfers_.back().request);
  });
}

int Transfers::select_awaited() {
  requests_.clear();
  places_.clear();
  for (std::size_t place = 0; place < transfers_.size(); ++place) {
    const Transfer& transfer = transfers_[place];
    if (transfer.action != nullptr && transfer.action->waiter == nullptr) continue;
    requests_.push_back(transfer.request);
    places_.push_back(place);
  }
  return static_cast<int>(requests_.size());
}

void Transfers::finish(int index, const MPI_Status& status, int error) {
  if (index == MPI_UNDEFINED) require_success(error);
  std::swap(transfers_[places_.at(static_cast<std::size_t>(index))], transfers_.back());
  const Transfer transfer = std::move(transfers_.back());
  transfers_.pop_back();
  environment::end_wait(transfer.is_buffered ? std::nullopt : transfer.receiver);
  // SMPI reports a truncation only in the status.
  int error_class = status.MPI_ERROR == MPI_ERR_TRUNCATE ? MPI_ERR_TRUNCATE : MPI_SUCCESS;
  if (error != MPI_SUCCESS) PMPI_Error_class(error, &error_class);
  if (error_class != MPI_ERR_TRUNCATE) require_success(error);
  if (error_class == MPI_ERR_TRUNCATE ||
      (transfer.bytes_expected >= 0 &&
       std::cmp_not_equal(bytes_in(status), transfer.bytes_expected))) {
    throw RunError(
        "rank {} sent a message of another size than the {} B expected.\n  The ranks disagree on "
        "the size of a collective, or call collectives in different orders.",
        status.MPI_SOURCE, transfer.bytes_expected);
  }
  transfer.done(status);
}

Transfers::Completion Transfers::wait(std::span<MPI_Request> others) {
  const int own = select_awaited();
  if (own == 0) throw RunError("a collective waits, but has no message in flight.");
  for (std::size_t place = 0; place < others.size(); ++place) {
    if (others[place] == MPI_REQUEST_NULL) continue;
    requests_.push_back(others[place]);
    places_.push_back(place);
  }
  Completion completion;
  environment::begin_wait();
  completion.error = PMPI_Waitany(static_cast<int>(requests_.size()), requests_.data(),
                                  &completion.index, &completion.status);
  if (completion.index >= own) {
    const auto index = static_cast<std::size_t>(completion.index);
    others[places_[index]] = requests_[index];
    completion.index = static_cast<int>(places_[index]);
    return completion;
  }
  finish(completion.index, completion.status, completion.error);
  return {};
}

bool Transfers::test() {
  Completion completion;
  int is_complete = 0;
  const int count = select_awaited();
  // SMPI's MPI_Testany overlooks the sends that it has buffered, but its MPI_Waitany does not.
  if (std::ranges::any_of(places_,
                          [&](std::size_t place) { return transfers_[place].is_buffered; })) {
    wait();
    return true;
  }
  completion.error =
      PMPI_Testany(count, requests_.data(), &completion.index, &is_complete, &completion.status);
  if (completion.index == MPI_UNDEFINED) {
    require_success(completion.error);
    return false;
  }
  finish(completion.index, completion.status, completion.error);
  return true;
}

}  // namespace collsim::mpi
