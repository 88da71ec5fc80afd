#include "mpi/core/recorder.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"
#include "mpi/core/global_definitions.hpp"
#include "traces/formats/otf2.hpp"

namespace collsim::mpi {
namespace {

// A chunk must hold the longest definition: a group of a million ranks, at 4 bytes each.
constexpr std::uint64_t definition_chunk = std::uint64_t{4} << 20U;

// In nanoseconds. Beside a slower loop of polls, reading the clock costs little.
constexpr std::uint64_t max_untimed_period = 300;

// A shorter gap between two polls is the overhead of a loop that waits, and not computation.
std::uint64_t tight_gap_on(std::uint64_t (*nanoseconds)()) {
  constexpr std::uint64_t readings = 64;
  constexpr std::uint64_t loop_overhead = 500;
  const std::uint64_t start = nanoseconds();
  for (std::uint64_t reading = 1; reading < readings; ++reading) nanoseconds();
  return loop_overhead + 2 * (nanoseconds() - start) / readings;
}

constexpr OTF2_FlushCallbacks flush_callbacks{
    [](void* /*process*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void* /*caller*/,
       bool /*is_final*/) -> OTF2_FlushType { return OTF2_FLUSH; },
    [](void* process, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/) -> OTF2_TimeStamp {
      return static_cast<Recorder::Process*>(process)->nanoseconds();
    }};

OTF2_CollectiveOp op_of(const Recorder::Collective& collective) {
  return otf2::collective_ops.at(static_cast<std::size_t>(collective.operation));
}

std::uint32_t root_of(const Recorder::Collective& collective) {
  return traits_of(collective.operation).rooted ? static_cast<std::uint32_t>(collective.root)
                                                : OTF2_UNDEFINED_UINT32;
}

}  // namespace

Recorder::Recorder(std::string folder, Process process)
    : folder_(std::move(folder)),
      process_(std::move(process)),
      archive_(OTF2_Archive_Open(folder_.c_str(), otf2::archive_name, OTF2_FILEMODE_WRITE,
                                 OTF2_CHUNK_SIZE_MIN, definition_chunk, OTF2_SUBSTRATE_POSIX,
                                 OTF2_COMPRESSION_NONE)),
      first_time_(process_.nanoseconds()),
      tight_gap_(tight_gap_on(process_.nanoseconds)) {
  otf2::collect_errors();
  check(OTF2_Archive_SetFlushCallbacks(archive_, &flush_callbacks, &process_));
  // This creates the archive's folder of ranks, and fails if another job has done so.
  check(process_.set_collective_callbacks(archive_));
  check(OTF2_Archive_OpenEvtFiles(archive_));
  events_ = OTF2_Archive_GetEvtWriter(archive_, static_cast<OTF2_LocationRef>(process_.rank));
}

void Recorder::check(OTF2_ErrorCode code) const {
  if (code == OTF2_SUCCESS) return;
  throw RunError(
      "cannot write the recording {}: {}.", printable(folder_),
      otf2::first_error().empty() ? OTF2_Error_GetDescription(code) : otf2::first_error());
}

Recorder::CommRef Recorder::define(std::uint64_t id, std::string_view name,
                                   std::span<const int> members) {
  communicators_.push_back({id, std::string(name), {members.begin(), members.end()}});
  return static_cast<CommRef>(communicators_.size() - 1);
}

OTF2_RegionRef Recorder::region_of(const Function& function) {
  auto found = std::ranges::find(functions_, &function);
  if (found == functions_.end()) found = functions_.insert(found, &function);
  return static_cast<OTF2_RegionRef>(found - functions_.begin());
}

bool Recorder::continues_poll_run(std::uint64_t time) const {
  return polls_.function != nullptr &&
         time - polls_.end <= tight_gap_ + 2 * polls_.untimed * polls_.period;
}

void Recorder::end_poll_run() {
  if (polls_.function == nullptr) return;
  const OTF2_RegionRef region = region_of(*polls_.function);
  check(OTF2_EvtWriter_Enter(events_, nullptr, polls_.start, region));
  check(OTF2_EvtWriter_Leave(events_, nullptr, polls_.end, region));
  polls_ = {};
}

void Recorder::write_enter(const Function& function, std::uint64_t time) {
  // The loop's last poll, which succeeds, is part of the run.
  if (&function == polls_.function && continues_poll_run(time)) {
    time = polls_.start;
    polls_ = {};
  }
  end_poll_run();
  check(OTF2_EvtWriter_Enter(events_, nullptr, time,
                             open_regions_.emplace_back(region_of(function))));
}

// A poll is written only once it has found something.
void Recorder::write_pending_poll() {
  if (unwritten_poll_ == nullptr) return;
  if (!std::exchange(is_timed_, true)) start_ = process_.nanoseconds();
  write_enter(*std::exchange(unwritten_poll_, nullptr), start_);
}

void Recorder::enter_timed(const Function& function) {
  write_pending_poll();
  start_ = process_.nanoseconds();
  end_ = 0;
  if (function.role == Function::poll) {
    unwritten_poll_ = &function;
  } else {
    write_enter(function, start_);
  }
}

std::uint64_t Recorder::at_end() {
  write_pending_poll();
  if (end_ == 0) start_ = end_ = process_.nanoseconds();
  return end_;
}

void Recorder::leave_timed() {
  const std::uint64_t now = process_.nanoseconds();
  if (const Function* poll = std::exchange(unwritten_poll_, nullptr)) {
    if (continues_poll_run(start_)) {
      const std::uint64_t period = (now - polls_.end) / (polls_.untimed + 1);
      polls_ = {polls_.function, polls_.start, now, period < max_untimed_period ? period : 0};
    } else {
      end_poll_run();
      polls_ = {poll, start_, now};
    }
  } else {
    end_poll_run();
    check(OTF2_EvtWriter_Leave(events_, nullptr, now, open_regions_.back()));
    open_regions_.pop_back();
  }
  // A call made from a callback may be followed by events of the call around it.
  start_ = now;
  end_ = 0;
}

// The reader takes a call with this region inside it for one that it cannot replay.
void Recorder::mark_unrecorded() {
  static constexpr Function mark{"unrecorded transfer", Function::other_transfer};
  check(OTF2_EvtWriter_Enter(events_, nullptr, at_end(), region_of(mark)));
  check(OTF2_EvtWriter_Leave(events_, nullptr, at_end(), region_of(mark)));
}

void Recorder::send(const Message& message) {
  check(OTF2_EvtWriter_MpiSend(events_, nullptr, at_start(), message.peer, message.communicator,
                               message.tag, message.bytes));
}

void Recorder::receive(const Message& message) {
  check(OTF2_EvtWriter_MpiRecv(events_, nullptr, at_end(), message.peer, message.communicator,
                               message.tag, message.bytes));
}

std::uint64_t Recorder::start_send(const Message& message) {
  check(OTF2_EvtWriter_MpiIsend(events_, nullptr, at_start(), message.peer, message.communicator,
                                message.tag, message.bytes, ++requests_));
  return requests_;
}

std::uint64_t Recorder::start_receive() {
  check(OTF2_EvtWriter_MpiIrecvRequest(events_, nullptr, at_start(), ++requests_));
  return requests_;
}

void Recorder::end_send(std::uint64_t request) {
  check(OTF2_EvtWriter_MpiIsendComplete(events_, nullptr, at_end(), request));
}

void Recorder::end_receive(std::uint64_t request, const Message& message) {
  check(OTF2_EvtWriter_MpiIrecv(events_, nullptr, at_end(), message.peer, message.communicator,
                                message.tag, message.bytes, request));
}

void Recorder::cancel(std::uint64_t request) {
  check(OTF2_EvtWriter_MpiRequestCancelled(events_, nullptr, at_end(), request));
}

void Recorder::begin_collective() {
  check(OTF2_EvtWriter_MpiCollectiveBegin(events_, nullptr, at_start()));
}

void Recorder::end_collective(const Collective& collective) {
  check(OTF2_EvtWriter_MpiCollectiveEnd(events_, nullptr, at_end(), op_of(collective),
                                        collective.communicator, root_of(collective),
                                        collective.sent, collective.received));
}

std::uint64_t Recorder::start_collective() {
  check(OTF2_EvtWriter_NonBlockingCollectiveRequest(events_, nullptr, at_start(), ++requests_));
  return requests_;
}

void Recorder::end_collective(std::uint64_t request, const Collective& collective) {
  check(OTF2_EvtWriter_NonBlockingCollectiveComplete(
      events_, nullptr, at_end(), op_of(collective), collective.communicator, root_of(collective),
      collective.sent, collective.received, request));
}

void Recorder::note_blocks(std::span<const std::uint64_t> offsets) {
  for (std::size_t block = 1; block < offsets.size(); ++block) {
    check(OTF2_EvtWriter_ParameterUnsignedInt(events_, nullptr, at_start(), block_parameter,
                                              offsets[block] - offsets[block - 1]));
  }
}

std::string Recorder::own_definitions(std::uint64_t events) const {
  nlohmann::json own{{"host", process_.host},
                     {"events", events},
                     {"first_time", first_time_},
                     {"last_time", start_}};
  for (const Function* function : functions_) own["functions"][function->name] = function->role;
  own["communicators"] = nlohmann::json::array();
  for (const auto& [id, name, members] : communicators_) {
    if (!members.empty()) own["communicators"].push_back({id, name, members});
  }
  return own.dump();
}

// Events carry this rank's own numbers of regions and communicators.
void Recorder::write_mappings(const std::string& global_numbers) {
  const nlohmann::json numbers = nlohmann::json::parse(global_numbers);
  const std::map<std::uint64_t, std::uint32_t> numbers_by_id = numbers.at("communicators");
  std::vector<std::uint32_t> regions(functions_.size());
  std::ranges::transform(functions_, regions.begin(), [&](const Function* function) {
    return numbers.at("functions").at(function->name).get<std::uint32_t>();
  });
  std::vector<std::uint32_t> communicators(communicators_.size());
  std::ranges::transform(communicators_, communicators.begin(),
                         [&](const auto& each) { return numbers_by_id.at(each.id); });

  check(OTF2_Archive_OpenDefFiles(archive_));
  OTF2_DefWriter* writer =
      OTF2_Archive_GetDefWriter(archive_, static_cast<OTF2_LocationRef>(process_.rank));
  const auto write = [&](OTF2_MappingType type, const std::vector<std::uint32_t>& table) {
    const std::unique_ptr<OTF2_IdMap, void (*)(OTF2_IdMap*)> map(
        OTF2_IdMap_CreateFromUint32Array(table.size(), table.data(), false), OTF2_IdMap_Free);
    check(OTF2_DefWriter_WriteMappingTable(writer, type, map.get()));
  };
  write(OTF2_MAPPING_REGION, regions);
  write(OTF2_MAPPING_COMM, communicators);
  check(OTF2_Archive_CloseDefWriter(archive_, writer));
  check(OTF2_Archive_CloseDefFiles(archive_));
}

void Recorder::close() {
  std::uint64_t events = 0;
  check(OTF2_EvtWriter_GetNumberOfEvents(events_, &events));
  check(OTF2_Archive_CloseEvtWriter(archive_, events_));
  check(OTF2_Archive_CloseEvtFiles(archive_));
  const std::vector<std::string> ranks = process_.gather(own_definitions(events));
  std::string numbers;
  if (process_.rank == 0) {
    check(OTF2_Archive_SetCreator(archive_, std::string(otf2::creator).c_str()));
    numbers = write_global_definitions(OTF2_Archive_GetGlobalDefWriter(archive_), ranks);
  }
  write_mappings(process_.broadcast(numbers));
  check(OTF2_Archive_Close(archive_));
  // The library does not return every error that it meets, such as a full disk at a file's close.
  if (!otf2::first_error().empty()) check(OTF2_ERROR_FILE_INTERACTION);
}

}  // namespace collsim::mpi
