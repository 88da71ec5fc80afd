// Runs a program as MSCCL's runtimes do: the thread blocks run concurrently, and each repeats all
// its steps for every slice of a chunk.
#include <algorithm>
#include <array>
#include <cctype>
#include <deque>

#include "algorithms/formats/msccl.hpp"
#include "algorithms/patterns/window.hpp"
#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::msccl {
namespace {

// The largest message of each Protocol.
constexpr std::array<std::uint64_t, 3> slice_bytes{2 << 20, 32 << 10, 576'000};
constexpr int slices_ahead = 8;

// What the thread blocks of a rank share.
struct RankState {
  const Program& program;
  Comm comm;
  std::array<Buffer, 3> buffers;  // by Place::Kind
  std::uint64_t chunk;            // elements per chunk
  Op op;

  [[nodiscard]] Blocks slices() const { return buffers[0].first(chunk).segments(limit()); }
  [[nodiscard]] std::uint64_t limit() const {
    return slice_bytes.at(static_cast<std::size_t>(program.protocol));
  }
  // Small chunks travel together.
  [[nodiscard]] int chunks_in_message() const {
    const std::uint64_t bytes = std::max<std::uint64_t>(1, buffers[0].first(chunk).bytes());
    return static_cast<int>(std::max<std::uint64_t>(1, limit() / bytes));
  }
  [[nodiscard]] Comm dependency(std::uint64_t number) const { return comm.tagged(2 * number + 1); }
};

// The data of one message: several whole chunks, or one slice of a large chunk.
struct ChunkRange {
  int first;
  int chunks;
  int slice;
};

Buffer locate(const RankState& run, Place place, ChunkRange range) {
  const Buffer chunks =
      run.buffers.at(place.kind)
          .slice(static_cast<std::uint64_t>(place.first + range.first) * run.chunk,
                 static_cast<std::uint64_t>(range.chunks) * run.chunk);
  return range.chunks == 1 ? chunks.segments(run.limit())[range.slice] : chunks;
}

// MSCCL programs rely on buffered sends, so each send has a scratch copy until it completes.
struct Outgoing {
  Scratch data;
  int slice;
  Request request{};
};

// Messages are received into scratch, since MSCCL writes the target only after the data arrives.
Task run_range(const RankState* run, Comm link, const ThreadBlock* block, const Step* step,
               ChunkRange range, std::deque<Outgoing>* outgoing) {
  const Where where(run->program.file.c_str(), step->line);
  const Buffer source = locate(*run, step->reads ? step->source : step->target, range);
  const Buffer target = locate(*run, step->stores ? step->target : step->source, range);
  if (!step->receives && !step->sends) {
    Request local = step->adds ? link.reduce(source, target, into(target), run->op, where)
                               : link.copy(source, into(target), where);
    co_await local;
    co_return;
  }
  Scratch message = link.scratch(source, source.count(), where);
  if (step->receives) co_await link.recv(message, block->from, where);
  if (step->reads) {
    Request local = step->receives ? link.reduce(source, message, into(message), run->op, where)
                                   : link.copy(source, into(message), where);
    co_await local;
  }
  if (step->stores) co_await link.copy(message, into(target), where);
  if (!step->sends) co_return;
  Outgoing& sent = outgoing->emplace_back(Outgoing{std::move(message), range.slice});
  sent.request = link.send(sent.data, block->to, where);
}

Task run_step(const RankState* run, Comm link, const ThreadBlock* block, const Step* step,
              int slice, std::deque<Outgoing>* outgoing) {
  const Where where(run->program.file.c_str(), step->line);
  if (step->waits_for) co_await run->dependency(*step->waits_for).wait_signal(link.rank(), where);
  const int together = run->chunks_in_message();
  for (int first = 0; first < step->chunks; first += together)
    co_await run_range(run, link, block, step,
                       {first, std::min(together, step->chunks - first), slice}, outgoing);
  for (const std::uint64_t dependency : step->frees)
    co_await run->dependency(dependency).signal(link.rank(), where);
}

Task run_block(Comm /*branch*/, const RankState* run, const ThreadBlock* block, int number) {
  const Comm link = run->comm.tagged(2 * static_cast<std::uint64_t>(block->channel))
                        .on_channel(number % max_channels, run->program.protocol);
  const int slices = run->slices().size();
  std::deque<Outgoing> outgoing;
  for (int slice = 0; slice < slices; ++slice) {
    for (const Step& step : block->steps)
      co_await run_step(run, link, block, &step, slice, &outgoing);
    for (; !outgoing.empty() &&
           (slice + 1 == slices || outgoing.front().slice + slices_ahead <= slice);
         outgoing.pop_front())
      co_await outgoing.front().request;
  }
}

// An in-place program also serves an out-of-place call, and the reverse, through an extra copy.
Task run_program(const Program* program, Comm comm, Call call) {
  const Gpu& gpu = program->gpus.at(static_cast<std::size_t>(comm.rank()));
  const bool gathers = call.input.count() < call.output.count();
  const bool scatters = call.input.count() > call.output.count();
  const auto within = [&](const Buffer& whole, bool is_block) {
    return is_block ? whole.split(comm.size())[comm.rank()] : whole;
  };
  const Buffer whole = gathers ? call.output : call.input;
  const bool is_in_place =
      within(whole, gathers || scatters) == (gathers ? call.input : call.output);
  const bool runs_in_place = program->in_place && (is_in_place || !program->out_of_place);
  const bool needs_copy =
      runs_in_place ? scatters && !is_in_place : is_in_place || gpu.writes_input;

  const std::uint64_t chunk = whole.count() / static_cast<std::uint64_t>(program->chunks);
  const Scratch spare = comm.scratch(call.input, needs_copy ? call.input.count() : 0);
  const Scratch scratch =
      comm.scratch(call.input, chunk * static_cast<std::uint64_t>(gpu.scratch_chunks));
  Buffer input = needs_copy ? Buffer(spare) : call.input;
  if (runs_in_place && !scatters) input = within(call.output, gathers);
  const Buffer output = runs_in_place && scatters ? within(input, true) : call.output;

  co_await comm.copy(call.input, into(input));
  const RankState run{*program, comm, {input, output, scratch}, chunk, call.op};
  Batch blocks;
  for (int number = 0; const ThreadBlock& block : gpu.blocks)
    blocks.post(comm.fork(run_block, &run, &block, number++));
  co_await blocks.drain();
  co_await comm.copy(output, into(call.output));
}

std::string plain_name(const std::string& name) {
  std::string plain = "msccl_" + lowercase(name.substr(0, 60));
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.empty() ? "msccl" : plain;
}

}  // namespace

Algorithm as_algorithm(Program program) {
  const auto shared = std::make_shared<const Program>(std::move(program));
  return {.operation = shared->operation,
          .name = plain_name(shared->name),
          .summary = "an MSCCL program",
          .source = shared->file,
          .refusal =
              [shared](const Job& job, const Settings& /*settings*/) {
                return job.ranks() == shared->ranks()
                           ? ""
                           : fmt::format("{} is for {} ranks", shared->file, shared->ranks());
              },
          .run = [shared](Comm comm, Call call) { return run_program(shared.get(), comm, call); },
          .granule = static_cast<std::uint64_t>(shared->chunks)};
}

}  // namespace collsim::msccl
