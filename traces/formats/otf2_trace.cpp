// From the events of an OTF2 archive to a graph.
#include <unordered_map>

#include "traces/formats/otf2_collectives.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {
namespace {

// The calls that a replay cannot hold, by name.
using UnrecordedCalls = std::map<std::string, std::uint64_t>;

class Otf2RankReader {
 public:
  Otf2RankReader(const Otf2Archive& archive, Program& program, UnrecordedCalls& unrecorded)
      : archive_(archive), program_(program), unrecorded_(unrecorded) {}

  // Returns the rank's collectives, in the order of their starts.
  std::vector<Otf2Collectives::Part> read(Otf2Archive& archive, int rank) && {
    origin_ = {archive.events_file(rank), Origin::Unit::record};
    const std::unique_ptr<OTF2_EvtReaderCallbacks, void (*)(OTF2_EvtReaderCallbacks*)> on(
        OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
    using Self = Otf2RankReader;
    OTF2_EvtReaderCallbacks_SetEnterCallback(on.get(), call<&Self::enter>);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(on.get(), call<&Self::leave>);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(on.get(), call<&Self::flush>);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(on.get(), call<&Self::send>);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on.get(), call<&Self::receive>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on.get(), call<&Self::start_send>);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on.get(), call<&Self::end_send>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on.get(), call<&Self::start_receive>);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on.get(), call<&Self::end_receive>);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on.get(), call<&Self::cancel>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(on.get(), call<&Self::begin_collective>);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on.get(), call<&Self::end_collective>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on.get(),
                                                                    call<&Self::start_collective>);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        on.get(), call<&Self::complete_collective>);
    OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback(on.get(), call<&Self::add_block>);
    archive.read_events(rank, on.get(), this, failure_);
    for (const auto& [number, request] : requests_) {
      // A receive that never completes stays an empty pause, as if it had been cancelled.
      if (request.part == SIZE_MAX) continue;
      throw InputError("{}: this collective never completes.",
                       origin_.cite(program_.step(request.step).line));
    }
    // The last waits need a step to wait for them.
    program_.then({.line = record_});
    return std::move(parts_);
  }

 private:
  struct PendingRequest {
    Step step = 0;
    std::size_t part = SIZE_MAX;  // of a collective
    bool is_buffered = false;
  };

  // No exception may pass through the C library.
  template <auto Method, class... Fields>
  static OTF2_CallbackCode call(OTF2_LocationRef /*location*/, OTF2_TimeStamp time,
                                std::uint64_t position, void* data,
                                OTF2_AttributeList* /*attributes*/, Fields... fields) {
    auto& self = *static_cast<Otf2RankReader*>(data);
    self.time_ = time;
    self.record_ = static_cast<std::uint32_t>(position);
    try {
      (self.*Method)(fields...);
      return OTF2_CALLBACK_SUCCESS;
    } catch (const InputError& error) {
      self.failure_ = std::make_exception_ptr(
          InputError("{}: {}", self.origin_.cite(self.record_), error.what()));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return OTF2_CALLBACK_INTERRUPT;
  }

  void compute_until(OTF2_TimeStamp end) {
    if (!computing_since_ || end <= *computing_since_) return;
    const auto ticks = static_cast<double>(end - *computing_since_);
    computing_since_ = end;
    program_.then(computation(ticks * archive_.seconds_per_tick(), {1}, record_));
  }

  void enter(OTF2_RegionRef reference) {
    const Otf2Archive::Region& region = archive_.region(reference);
    if (!region.is_mpi) return;
    if (depth_++ == 0) {
      compute_until(time_);
      function_ = &region;
    }
    is_unrecorded_ |= region.role == OTF2_REGION_ROLE_RMA ||
                      region.role == OTF2_REGION_ROLE_FILE_IO ||
                      region.role == OTF2_REGION_ROLE_DATA_TRANSFER;
  }

  void leave(OTF2_RegionRef reference) {
    if (!archive_.region(reference).is_mpi) return;
    if (depth_ == 0) throw InputError("an MPI call ends that has not begun.");
    if (--depth_ > 0) return;
    program_.wait_all(blocking_);
    if (std::exchange(is_unrecorded_, false)) {
      ++unrecorded_[function_->name];
      compute_until(time_);
    }
    computing_since_ = std::max(time_, flushed_at_);
  }

  // The recorder's own writing is no computation of the program's.
  void flush(OTF2_TimeStamp end) {
    flushed_at_ = end;
    if (depth_ > 0) return;
    compute_until(time_);
    computing_since_ = end;
  }

  [[nodiscard]] TraceOp message(TraceOp::Kind kind, std::uint32_t peer, OTF2_CommRef communicator,
                                std::uint32_t tag, std::uint64_t bytes) const {
    const std::vector<int>& members = archive_.communicator(communicator).members;
    if (peer >= members.size())
      throw InputError("the peer is {} in a communicator of {}.", peer, members.size());
    if (bytes > largest_size) throw InputError("the message has {} B, past the limit.", bytes);
    return {.amount = bytes,
            .tag = std::uint64_t{communicator} << 32U | tag,
            .peer = members[peer],
            .line = record_,
            .kind = kind};
  }

  [[nodiscard]] bool is_buffered() const {
    return function_ != nullptr && contains(lowercase(function_->name), "bsend");
  }

  PendingRequest take_request(std::uint64_t number) {
    const auto node = requests_.extract(number);
    if (!node) throw InputError("request {} completes, but has not started.", number);
    return node.mapped();
  }

  // The two halves of an MPI_Sendrecv are both in flight until the call's end.
  void send(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag, std::uint64_t bytes) {
    const Step step = program_.start(message(TraceOp::send, peer, communicator, tag, bytes));
    if (!is_buffered()) blocking_.push_back(step);
  }
  void receive(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag,
               std::uint64_t bytes) {
    blocking_.push_back(program_.start(message(TraceOp::receive, peer, communicator, tag, bytes)));
  }

  void start_send(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag,
                  std::uint64_t bytes, std::uint64_t number) {
    requests_[number] = {program_.start(message(TraceOp::send, peer, communicator, tag, bytes)),
                         SIZE_MAX, is_buffered()};
  }
  void end_send(std::uint64_t number) {
    if (const PendingRequest request = take_request(number); !request.is_buffered)
      program_.wait(request.step);
  }

  // The step is an empty pause until the completion names the sender.
  void start_receive(std::uint64_t number) {
    requests_[number] = {program_.start({.line = record_})};
  }
  void end_receive(std::uint32_t peer, OTF2_CommRef communicator, std::uint32_t tag,
                   std::uint64_t bytes, std::uint64_t number) {
    const Step step = take_request(number).step;
    program_.step(step) = message(TraceOp::receive, peer, communicator, tag, bytes);
    program_.wait(step);
  }
  void cancel(std::uint64_t number) {
    program_.step(take_request(number).step) = {.line = record_};
  }

  void begin_collective() {
    blocking_part_ = parts_.size();
    parts_.push_back({program_.start({.line = record_})});
  }
  void start_collective(std::uint64_t number) {
    parts_.push_back({program_.start({.line = record_})});
    requests_[number] = {parts_.back().step, parts_.size() - 1};
  }
  void add_block(OTF2_ParameterRef /*parameter*/, std::uint64_t bytes) {
    if (archive_.is_from_collsim() && !parts_.empty()) parts_.back().blocks.push_back(bytes);
  }
  void end_collective(OTF2_CollectiveOp op, OTF2_CommRef communicator, std::uint32_t root,
                      std::uint64_t sent, std::uint64_t received) {
    describe_part(std::exchange(blocking_part_, SIZE_MAX), op, communicator, root, sent, received);
  }
  void complete_collective(OTF2_CollectiveOp op, OTF2_CommRef communicator, std::uint32_t root,
                           std::uint64_t sent, std::uint64_t received, std::uint64_t number) {
    describe_part(take_request(number).part, op, communicator, root, sent, received);
  }

  void describe_part(std::size_t index, OTF2_CollectiveOp op, OTF2_CommRef communicator,
                     std::uint32_t root, std::uint64_t sent, std::uint64_t received) {
    if (index >= parts_.size()) throw InputError("a collective ends that has not begun.");
    // Other tools record the creation of a communicator as an operation of its own.
    if (op >= OTF2_COLLECTIVE_OP_CREATE_HANDLE) op = OTF2_COLLECTIVE_OP_BARRIER;
    const auto* found = std::ranges::find(otf2::collective_ops, op);
    if (found == otf2::collective_ops.end() ||
        (op != OTF2_COLLECTIVE_OP_BARRIER && !archive_.is_from_collsim())) {
      throw InputError(
          "another tool recorded this collective, and OTF2 does not define what its sizes count.\n"
          "  Record the program with `collsim mpi --record`.");
    }
    if (std::max(sent, received) > largest_size)
      throw InputError("the collective has {} B, past the limit.", std::max(sent, received));
    Otf2Collectives::Part& part = parts_[index];
    part.operation = static_cast<Operation>(found - otf2::collective_ops.begin());
    part.communicator = communicator;
    part.root = traits_of(part.operation).rooted ? root : 0;
    part.sent = sent;
    part.received = received;
    (void)archive_.communicator(communicator);
    program_.wait(part.step);
  }

  const Otf2Archive& archive_;
  Program& program_;
  UnrecordedCalls& unrecorded_;
  Origin origin_;
  std::exception_ptr failure_;
  OTF2_TimeStamp time_ = 0;
  std::uint32_t record_ = 0;
  std::optional<OTF2_TimeStamp> computing_since_;  // unset until MPI_Init has returned
  OTF2_TimeStamp flushed_at_ = 0;
  int depth_ = 0;                                  // of MPI calls
  const Otf2Archive::Region* function_ = nullptr;  // the outermost
  bool is_unrecorded_ = false;
  std::vector<Step> blocking_;
  std::size_t blocking_part_ = SIZE_MAX;
  std::unordered_map<std::uint64_t, PendingRequest> requests_;
  std::vector<Otf2Collectives::Part> parts_;
};

}  // namespace

Graph read_otf2(const std::string& anchor, ReadOptions& options) {
  Otf2Archive archive(anchor);
  Otf2Collectives collectives(archive);
  std::vector<Program> programs(static_cast<std::size_t>(archive.ranks()));
  UnrecordedCalls unrecorded;
  for (int rank = 0; Program & program : programs) {
    collectives.add(rank, Otf2RankReader(archive, program, unrecorded).read(archive, rank),
                    program);
    ++rank;
  }
  Graph graph;
  graph.is_mpi = true;
  collectives.complete(graph, programs);
  for (int rank = 0; Program & program : programs) {
    graph.ranks.push_back(
        std::move(program).finish(rank, {archive.events_file(rank), Origin::Unit::record}));
    ++rank;
  }
  graph.require_agreement();
  for (const auto& [function, calls] : unrecorded) {
    options.warnings->push_back(
        fmt::format("{} of {} cannot be simulated, and so take as long as when recorded.",
                    counted(calls, "call"), printable(function)));
  }
  if (collectives.has_uneven_reduce_scatter())
    options.notes.emplace_back("a reduce_scatter of unequal blocks is played with equal ones.");
  return graph;
}

}  // namespace collsim::replay
