#include "mpi/pmpi/session.hpp"

#define OTF2_MPI_USE_PMPI
#include <otf2/OTF2_MPI_Collectives.h>

#include <filesystem>
#include <numeric>

#include "models/base/errors.hpp"

namespace collsim::mpi {
namespace {

int world_rank() {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

void write_to_standard_error(const std::string& text) {
  (void)std::fflush(stdout);
  (void)std::fputs(text.c_str(), stderr);
}

}  // namespace

// Both are never destroyed, as a program may call MPI_Finalize while it exits.
const Settings& settings() {
  static const Settings* const only = new Settings(Settings::from_environment());
  return *only;
}

Choices& choices() {
  static auto* const only = new Choices(settings());
  return *only;
}

void fail(const char* function, const std::exception& error) {
  const std::string rank =
      environment::session() == nullptr ? "" : fmt::format(" on rank {}", world_rank());
  write_to_standard_error(fmt::format("error: in {}{}: {}\n", function, rank, error.what()));
  environment::abort_job(dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1);
}

Session::Session() : rank_(world_rank()) {
  if (!world_.warning.empty()) summary_.warn(world_.warning);
  if (!recorder_) return;
  log_ = std::make_unique<MessageLog>(*recorder_, communicators_, [this] { note_unrecorded(); });
  // A replay starts all ranks at the same time.
  PMPI_Barrier(transfers_.world());
}

environment::World Session::join_world() const {
  if (broadcast(settings().common_text()) != settings().common_text())
    throw InputError("rank {} has other flags of `collsim mpi` than rank 0.", rank_);
  return environment::describe_world(transfers_.world());
}

std::unique_ptr<Recorder> Session::open_recorder() {
  if (settings().recording.empty()) return nullptr;
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  PMPI_Get_processor_name(host.data(), &length);
  const auto set_collective_callbacks = [this](OTF2_Archive* archive) {
    return OTF2_MPI_Archive_SetCollectiveCallbacks(archive, transfers_.world(), MPI_COMM_NULL);
  };
  return std::make_unique<Recorder>(
      settings().recording,
      Recorder::Process{rank_, host.data(), world_.nanoseconds, set_collective_callbacks,
                        std::bind_front(&Session::gather, this),
                        std::bind_front(&Session::broadcast, this)});
}

std::vector<std::string> Session::gather(const std::string& own) const {
  const auto length = static_cast<int>(own.size());
  std::vector<int> lengths(rank_ == 0 ? static_cast<std::size_t>(world_.layout.ranks()) : 0);
  PMPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, transfers_.world());
  std::vector<int> starts(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(std::accumulate(lengths.begin(), lengths.end(), std::size_t{0}), '\0');
  PMPI_Gatherv(own.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, 0,
               transfers_.world());
  std::vector<std::string> texts(lengths.size());
  for (std::size_t rank = 0; rank < texts.size(); ++rank) {
    texts[rank] =
        all.substr(static_cast<std::size_t>(starts[rank]), static_cast<std::size_t>(lengths[rank]));
  }
  return texts;
}

std::string Session::broadcast(std::string text) const {
  auto length = static_cast<int>(text.size());
  PMPI_Bcast(&length, 1, MPI_INT, 0, transfers_.world());
  text.resize(static_cast<std::size_t>(length));
  PMPI_Bcast(text.data(), length, MPI_CHAR, 0, transfers_.world());
  return text;
}

void Session::throw_two_threads() {
  throw RunError("two threads call MPI at once, but collsim provides MPI_THREAD_SERIALIZED.");
}

void Session::note_unrecorded() {
  if (!recorder_) return;
  recorder_->mark_unrecorded();
  summary_.count_unrecorded(function().name);
}

void Session::close() {
  if (engine_.has_pending_calls()) throw RunError("a non-blocking collective has not completed.");
  if (recorder_) recorder_->close();
  const std::vector<std::string> summaries = gather(summary_.to_text());
  if (rank_ == 0) write_to_standard_error(CallSummary::report(summaries, settings()));
  engine_.close();
  transfers_.close();
  std::error_code removed_already;
  std::filesystem::remove(settings().marker, removed_already);
}

}  // namespace collsim::mpi
