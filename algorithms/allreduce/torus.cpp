#include <charconv>
#include "algorithms/catalogue.hpp"
#include "algorithms/core/runtime.hpp"
#include "algorithms/patterns/ports.hpp"
#include "algorithms/patterns/ring.hpp"
#include "models/base/text.hpp"

namespace collsim {
namespace {

struct Dimension {
  int length;
  int stride;
};

// Empty if the dimensions do not multiply to `ranks`. `grid` is the fabric's, if it has one.
std::vector<Dimension> dimensions_of(const Settings& settings, int ranks,
                                     std::span<const int> grid) {
  const std::string& text = settings.choice("dimensions");
  if (text == "square" || (text == "auto" && grid.empty())) {
    auto side = static_cast<int>(std::sqrt(ranks));
    while (ranks % side != 0) --side;
    return {{ranks / side, 1}, {side, ranks / side}};
  }
  std::vector<Dimension> dimensions;
  int stride = 1;
  if (text == "auto") {
    dimensions.reserve(grid.size());
    for (const int length : grid)
      dimensions.push_back({length, std::exchange(stride, stride * length)});
    return dimensions;
  }
  for (const std::string_view word : split(text, 'x')) {
    int length = 0;
    const char* end = std::from_chars(word.data(), word.data() + word.size(), length).ptr;
    if (end != word.data() + word.size() || length < 1 || length > ranks / stride) return {};
    dimensions.push_back({length, stride});
    stride *= length;
  }
  return stride == ranks ? dimensions : std::vector<Dimension>();
}

// A ring along the first dimension leaves each rank a part, which the other dimensions allreduce.
Task along_dimensions(Comm comm, Call call, std::vector<Dimension> dimensions, int direction) {
  if (dimensions.empty()) co_return;
  const auto [length, stride] = dimensions.front();
  dimensions.erase(dimensions.begin());
  const Comm line =
      comm.subgroup(comm.rank() - comm.rank() / stride % length * stride, stride, length);
  const Ring ring(line, direction);
  const Blocks blocks = call.output.split(length);
  const Buffer own = blocks[line.rank()];
  co_await reduce_round_ring(line, ring, {blocks.over(call.input)}, own, call.op);
  co_await along_dimensions(comm, call.with_buffers(own, own), dimensions, direction);
  co_await gather_round_ring(line, ring, blocks);
}

Task through_port(Comm comm, Call call, TorusPort port) {
  std::vector<Dimension> dimensions =
      dimensions_of(*call.settings, comm.size(), detail::Runtime::torus_grid(comm));
  std::ranges::rotate(dimensions, dimensions.begin() + port.first_dimension);
  return along_dimensions(comm, call, dimensions, port.is_mirrored ? -1 : +1);
}

Task allreduce_torus(Comm comm, Call call) {
  comm = detail::Runtime::in_torus_order(comm);
  const std::size_t dimensions =
      dimensions_of(*call.settings, comm.size(), detail::Runtime::torus_grid(comm)).size();
  return on_each_port(comm, call, ports_for(*call.settings, dimensions), through_port);
}

// With all ports, some copy takes its largest messages along the widest dimension.
Cost allreduce_torus_cost(const CostModel& model, double bytes, const Settings& settings) {
  std::vector<Dimension> dimensions = dimensions_of(settings, model.ranks(), model.torus_grid());
  const int ports = ports_for(settings, dimensions.size());
  const int on_rail = copies_on_rail(model, ports);
  if (ports > 1) std::ranges::reverse(dimensions);
  Cost total;
  for (const auto [length, stride] : dimensions) {
    bytes /= length;
    if (length == 1) continue;
    Cost step = model.giving(stride, on_rail, on_rail, bytes / ports, model.ranks());
    step.messages *= static_cast<double>(ports) / on_rail;
    step.seconds += (ports - on_rail) * model.overhead();
    // A ring that leaves its node is limited by the hop between nodes.
    if (model.within_node().ranks() % (stride * length) != 0)
      step.seconds = std::max(step.seconds, model.shift(stride, bytes / ports).seconds);
    total += (length - 1) * (2 * step + model.reduce_on_receipt(bytes));
  }
  return total;
}

std::string allreduce_torus_refusal(const Job& job, const Settings& settings) {
  if (!dimensions_of(settings, job.ranks(), {}).empty()) return {};
  return "its dimensions must be lengths such as 4x4x2, whose product is the number of ranks";
}

}  // namespace

void add_allreduce_torus(Registry& registry) {
  registry.add(
      {.operation = Operation::allreduce,
       .name = "torus",
       .summary = "a ring along each dimension of a grid in turn",
       .formula = "4*(sqrt(P)-1)*a + 2*(P-1)/P*n*b",
       .source = "Jain and Sabharwal, ICS 2010",
       .parameters =
           {{.name = "dimensions",
             .help =
                 "such as 4x4x2, the first counting fastest; auto for the fabric's, or else square",
             .type = Parameter::Type::text,
             .values = {"auto"}},
            ports_parameter()},
       .refusal = allreduce_torus_refusal,
       .cost = allreduce_torus_cost,
       .run = allreduce_torus});
}

}  // namespace collsim
