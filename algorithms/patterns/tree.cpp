#include "algorithms/patterns/tree.hpp"

#include <bit>

#include "algorithms/patterns/negabinary.hpp"

namespace collsim {
namespace {

int floor_power(int value) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(value)));
}

// The longer chains come first.
TreeNeighbors in_chains(int position, int size, int width) {
  const int chains = std::max(1, std::min(width, size - 1));
  const int length = (size - 1) / chains;
  const int longer = (size - 1) % chains;
  const auto head = [&](int chain) { return 1 + chain * length + std::min(chain, longer); };
  TreeNeighbors tree;
  if (position == 0) {
    for (int chain = 0; chain < chains && size > 1; ++chain) tree.children.push_back(head(chain));
    return tree;
  }
  const int chain =
      position < head(longer) ? (position - 1) / (length + 1) : (position - 1 - longer) / length;
  tree.parent = position == head(chain) ? 0 : position - 1;
  if (position + 1 < head(chain + 1)) tree.children.push_back(position + 1);
  return tree;
}

TreeNeighbors in_binary(int position, int size) {
  const int level = floor_power(position + 1);  // the level's width
  TreeNeighbors tree;
  if (position > 0) tree.parent = level / 2 - 1 + (position + 1 - level) % (level / 2);
  for (const int child : {position + level, position + 2 * level}) {
    if (child < size) tree.children.push_back(child);
  }
  return tree;
}

// A subtree is its root, the smaller half of the rest, and the larger half.
TreeNeighbors in_ordered_binary(int position, int size) {
  TreeNeighbors tree;
  for (int root = 0;;) {
    const int far = root + size - size / 2;
    if (position == root) {
      if (size > 1) tree.children.push_back(far);
      if (size > 2) tree.children.push_back(root + 1);
      return tree;
    }
    tree.parent = root;
    size = position >= far ? size / 2 : far - root - 1;
    root = position >= far ? far : root + 1;
  }
}

TreeNeighbors in_knomial(int position, int size, int radix) {
  std::int64_t span = 1;
  while (span < size && position % (span * radix) == 0) span *= radix;
  TreeNeighbors tree;
  if (position > 0) tree.parent = static_cast<int>(position - position % (span * radix));
  for (span /= radix; span >= 1; span /= radix) {
    for (int digit = 1; digit < radix && position + digit * span < size; ++digit)
      tree.children.push_back(static_cast<int>(position + digit * span));
  }
  return tree;
}

TreeNeighbors in_near_first(int position, int size) {
  TreeNeighbors tree;
  if (position > 0) tree.parent = position - floor_power(position);
  for (int distance = std::max(1, 2 * floor_power(position)); position + distance < size;
       distance *= 2)
    tree.children.push_back(position + distance);
  return tree;
}

// An edge flips the lowest digits of a code: the parent's flips the whole run of equal ones.
TreeNeighbors in_bine(int position, int size) {
  const unsigned code = negabinary::code_of(position, size);
  const auto flipped = [&](int digits) {
    return negabinary::value_of(code ^ ((1U << static_cast<unsigned>(digits)) - 1), size);
  };
  const int run = position == 0 ? static_cast<int>(std::bit_width(static_cast<unsigned>(size)))
                                : std::max(std::countr_zero(code), std::countr_one(code));
  TreeNeighbors tree;
  if (position > 0) tree.parent = flipped(run);
  for (int digits = run - 1; digits >= 1; --digits) tree.children.push_back(flipped(digits));
  return tree;
}

// NCCL's binary tree: odd members are the leaves, and the root has one child.
TreeNeighbors in_bit_tree(int member, int size) {
  TreeNeighbors tree;
  if (member == 0) {
    if (size > 1) tree.children.push_back(floor_power(size - 1));
    return tree;
  }
  const int bit = member & -member;
  tree.parent = (member ^ bit) | (2 * bit);
  if (tree.parent >= size) tree.parent = member ^ bit;
  if (bit > 1) tree.children.push_back(member - bit / 2);
  if (bit > 1 && member + 1 < size)
    tree.children.push_back(member + std::min(bit / 2, floor_power(size - 1 - member)));
  return tree;
}

template <class Rename>
TreeNeighbors renamed(TreeNeighbors tree, const Rename& rename) {
  if (!tree.is_root()) tree.parent = rename(tree.parent);
  for (int& child : tree.children) child = rename(child);
  return tree;
}

}  // namespace

TreeNeighbors TreeShape::at(int position, int size) const {
  switch (kind) {
    case chains:
      return in_chains(position, size, width);
    case binary:
      return in_binary(position, size);
    case in_order:
      return in_ordered_binary(position, size);
    case knomial:
      return in_knomial(position, size, width);
    case near_first:
      return in_near_first(position, size);
    default:
      return in_bine(position, size);
  }
}

TreeNeighbors TreeShape::of(const FromRoot& places) const {
  return renamed(at(places.position(), places.size()),
                 [&](int position) { return places.rank_at(position); });
}

// The second tree is the first mirrored or, for an odd size, shifted by one.
TreeNeighbors double_binary_tree(int tree, int member, int size) {
  if (tree == 0) return in_bit_tree(member, size);
  if (size % 2 == 0)
    return renamed(in_bit_tree(size - 1 - member, size),
                   [&](int other) { return size - 1 - other; });
  return renamed(in_bit_tree((member + size - 1) % size, size),
                 [&](int other) { return (other + 1) % size; });
}

}  // namespace collsim
