#pragma once

#include "models/fabric/shapes/fat_tree_plan.hpp"

namespace collsim {

// The uplinks of a switch are interchangeable, but for those that lead to or along a faulty cable
// somewhere in the tree. The plan must outlive the result.
std::unique_ptr<Topology::Symmetry> fat_tree_symmetry(const FatTreePlan& plan,
                                                      std::span<const std::size_t> faulty_cables);

}  // namespace collsim
