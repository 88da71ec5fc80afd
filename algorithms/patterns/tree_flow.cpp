#include "algorithms/patterns/tree_flow.hpp"

#include "algorithms/patterns/window.hpp"

namespace collsim {

Task bcast_down(Comm comm, TreeNeighbors tree, Pieces segments, PipelineOptions options) {
  Window sends(options.sends);
  for (const int index : comm.repeat(segments.size())) {
    if (options.before) co_await options.before(index);
    if (!tree.is_root()) co_await comm.recv(segments[index], tree.parent);
    for (const int child : tree.children) {
      co_await sends.room();
      sends.post(comm.send(segments[index], child));
    }
    if (options.after) co_await options.after(index);
  }
  co_await sends.drain();
}

// Receives from the smallest subtree first, as that child is ready first.
Task reduce_up(Comm comm, TreeNeighbors tree, Pieces input, Buffer result, Op op,
               PipelineOptions options) {
  const int window = static_cast<int>(options.sends);
  const int lag = tree.is_root() ? 0 : window;
  const int slots = std::min(window + 1, input.size());
  const bool is_inner = !tree.is_root() && !tree.children.empty();
  const Scratch scratch =
      comm.scratch(input[0], is_inner ? input.largest() * static_cast<std::uint64_t>(slots) : 0);
  Window sends(options.sends);

  for (const int index : comm.repeat(input.size(), options.after ? lag : 1)) {
    if (options.before) co_await options.before(index);
    Buffer partial = input[index];
    for (auto child = tree.children.rbegin(); child != tree.children.rend(); ++child) {
      const Buffer sum = is_inner ? scratch.split(slots)[index % slots].first(partial.count())
                                  : input.over(result)[index];
      co_await comm.recv_reduce(*child, partial, into(sum), op);
      partial = sum;
    }
    if (tree.is_root()) {
      co_await comm.copy(partial, into(input.over(result)[index]));
    } else {
      co_await sends.room();
      sends.post(comm.send(partial, tree.parent));
    }
    if (options.after && index >= lag) co_await options.after(index - lag);
  }
  co_await sends.drain();
  for (int index = std::max(0, input.size() - lag); options.after && index < input.size(); ++index)
    co_await options.after(index);
}

Cost tree_cost(const CostModel& model, TreeShape shape, double bytes, const TreeWork& work) {
  const int size = model.ranks();
  const double segments = segments_in(bytes, work.segment);
  const double piece = bytes / segments;
  const auto serve = [&](int distance, std::size_t children) {
    // Some trees have many short edges and few long ones, and others the reverse.
    int senders =
        shape.kind == TreeShape::knomial ? std::max(1, size / (shape.width * distance)) : 1;
    if (shape.kind == TreeShape::binary || shape.kind == TreeShape::near_first) senders = distance;
    const auto count = static_cast<double>(children);
    if (work.reduces)
      return (model.taking(distance, count, piece, senders) +
              count * model.reduce_on_receipt(piece))
          .seconds;
    return model
        .giving(distance, count, static_cast<double>(std::min(children, work.at_once)), piece,
                senders)
        .seconds;
  };
  // In a binomial tree, a member serves its smaller subtrees while the largest is still busy.
  const bool is_staggered =
      shape.kind >= TreeShape::knomial && std::cmp_less(work.at_once, shape.width);

  const TreeNeighbors root = shape.at(0, size);
  double first = 0;
  double busiest = 0;
  int depth = 0;
  for (int position = 0; position >= 0; ++depth) {
    const TreeNeighbors tree = position == 0 ? root : shape.at(position, size);
    if (tree.children.empty()) break;
    const std::size_t children = tree.children.size();
    const int apart = std::max(std::abs(tree.children.front() - position),
                               std::abs(tree.children.back() - position));
    const double step = serve(
        std::min(apart, size / 2),
        is_staggered ? std::min(children, static_cast<std::size_t>(shape.width - 1)) : children);
    // Receiving from an only child overlaps receiving from the parent's sibling.
    const bool is_hidden = work.reduces && children == 1 && depth > 0 &&
                           (shape.kind == TreeShape::binary || shape.kind == TreeShape::in_order);
    first += is_hidden ? 0 : step;
    // A pipeline moves at the rate of its slowest edge, taken to span half the ranks.
    busiest = std::max(busiest, serve(size / 2, children));
    position = tree.children.front();
    if (shape.kind == TreeShape::chains && depth == 1) {
      const int length = (size - 2) / static_cast<int>(root.children.size()) + 1;
      first += (length - 2) * std::max(step, model.shift(1, piece).seconds);
      break;
    }
  }
  return {first + (segments - 1) * busiest, segments * model.messages(size - 1)};
}

}  // namespace collsim
