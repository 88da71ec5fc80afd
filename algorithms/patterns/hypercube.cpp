#include "algorithms/patterns/hypercube.hpp"

#include "algorithms/core/runtime.hpp"

namespace collsim {
namespace {

unsigned reversed(unsigned bits, int width) {
  unsigned result = 0;
  for (; width > 0; --width, bits >>= 1U) result = (result << 1U) | (bits & 1U);
  return result;
}

Buffer half_of(const Buffer& data, int side) {
  const std::uint64_t lower = data.count() / 2;
  return side == 0 ? data.first(lower) : data.slice(lower, data.count() - lower);
}

Task run_as_extra_rank(Comm comm, Call call, int partner) {
  co_await comm.send(call.input, partner);
  co_await comm.recv(call.output, partner);
}

Task run_for_pair(Comm comm, Hypercube cube, Call call, CubeStep allreduce) {
  co_await comm.recv_reduce(cube.partner(), call.input, into(call.output), call.op);
  call.input = call.output;
  co_await allreduce(comm, cube, call);
  co_await comm.send(call.output, cube.partner());
}

Task copy_alone(Comm comm, Call call) { co_await comm.copy(call.input, into(call.output)); }

}  // namespace

Hypercube::Hypercube(const Comm& comm, Order order, Participant participant, TorusPort port)
    : Hypercube(comm.rank(), comm.size(), order, participant) {
  if (order == Order::swing) swing_ = Swing(size_, detail::Runtime::torus_grid(comm), port);
}

int Hypercube::peer(int step) const {
  if (order_ == Order::swing) return rank_at(swing_.peer(corner(), step));
  return rank_at(corner() ^ (1 << (order_ == Order::near ? step : steps() - 1 - step)));
}

int Hypercube::place() const {
  return order_ == Order::swing ? swing_.place_of(corner()) : corner_with(corner());
}

int Hypercube::corner_with(int place) const {
  if (order_ == Order::swing) return swing_.rank_with(place);
  if (order_ == Order::far) return place;
  return static_cast<int>(reversed(static_cast<unsigned>(place), steps()));
}

Buffer kept_at(Buffer data, const Hypercube& cube, int step) {
  const int place = cube.place();
  for (int at = 0; at <= step; ++at) data = half_of(data, (place >> (cube.steps() - 1 - at)) & 1);
  return data;
}

Buffer given_at(const Buffer& data, const Hypercube& cube, int step) {
  return half_of(kept_at(data, cube, step - 1), 1 - cube.side(step));
}

Task halve(Comm comm, Hypercube cube, Buffer input, Buffer output, Op op) {
  for (int step = 0; step < cube.steps(); ++step) {
    const Buffer& partial = step == 0 ? input : output;
    co_await comm.sendrecv_reduce(given_at(partial, cube, step), cube.peer(step), cube.peer(step),
                                  kept_at(partial, cube, step), into(kept_at(output, cube, step)),
                                  op);
  }
}

Task double_back(Comm comm, Hypercube cube, Buffer output) {
  for (int step = cube.steps() - 1; step >= 0; --step) {
    co_await comm.sendrecv(kept_at(output, cube, step), cube.peer(step),
                           given_at(output, cube, step), cube.peer(step));
  }
}

Task fold_by_halves(Comm comm, Buffer input, Buffer output, Op op) {
  const int side = comm.rank() % 2;
  const int partner = comm.rank() ^ 1;
  co_await comm.sendrecv_reduce(half_of(input, 1 - side), partner, partner, half_of(input, side),
                                into(half_of(output, side)), op);
  if (side == 0) co_await comm.recv(half_of(output, 1), partner);
  if (side == 1) co_await comm.send(half_of(output, 1), partner);
}

Parameter fold_parameter() {
  return {.name = "fold",
          .help = "how ranks beyond a power of two hand in their vectors",
          .type = Parameter::Type::choice,
          .values = {"whole", "halves"}};
}

Cost fold_cost(const CostModel& model, double bytes, const Settings& settings) {
  const int extra = model.ranks() - Hypercube::size_for(model.ranks());
  if (extra == 0) return {};
  if (settings.choice("fold") == "whole")
    return model.exchange(1, bytes, extra) + model.reduce_on_receipt(bytes);
  return model.exchange(1, bytes / 2, 2 * extra) + model.reduce_on_receipt(bytes / 2) +
         model.exchange(1, bytes / 2, extra);
}

Task allreduce_on_hypercube(Comm comm, Hypercube cube, Call call, CubeStep allreduce) {
  if (cube.size() == 1) return copy_alone(comm, call);
  if (cube.is_outside()) return run_as_extra_rank(comm, call, cube.partner());
  if (cube.is_paired()) return run_for_pair(comm, cube, call, allreduce);
  return allreduce(comm, cube, call);
}

Cost hypercube_folding_cost(const CostModel& model, double bytes) {
  const int extra = model.ranks() - Hypercube::size_for(model.ranks());
  if (extra == 0) return {};
  return 2 * model.exchange(1, bytes, extra) + model.reduce_on_receipt(bytes);
}

Cost hypercube_step_cost(const CostModel& model, Hypercube::Order order, int step, double bytes) {
  const int corners = Hypercube::size_for(model.ranks());
  const bool swings = order == Hypercube::Order::swing;
  const std::vector<int> grid = model.torus_grid();
  int distance =
      swings ? Swing(corners, grid).distance(step) : Hypercube(0, corners, order).peer(step);
  // Corners that represent two ranks lie twice as far apart.
  if (corners != model.ranks()) distance = std::min(2 * distance, model.ranks() / 2);
  Cost cost = model.exchange(distance, bytes, corners);
  // From its second step on, some Swing pair crosses every node boundary.
  if (swings && step > 0 && grid.empty())
    cost.seconds = std::max(cost.seconds, model.exchange(model.ranks() / 2, bytes, 1).seconds);
  return cost;
}

Cost halving_cost(const CostModel& model, Hypercube::Order order, double bytes, bool reduces) {
  Cost total;
  for (int step = 0; 2 << step <= model.ranks(); ++step) {
    bytes /= 2;
    total += hypercube_step_cost(model, order, step, bytes);
    if (reduces) total += model.reduce_on_receipt(bytes);
  }
  return total;
}

}  // namespace collsim
