#include "models/fabric/shapes/fat_tree_symmetry.hpp"

#include <set>

namespace collsim {
namespace {

class FatTreeSymmetry final : public Topology::Symmetry {
 public:
  FatTreeSymmetry(const FatTreePlan& plan, std::span<const std::size_t> faulty_cables)
      : levels_(plan.levels), distinct_(levels_.size() - 1), has_faults_(!faulty_cables.empty()) {
    for (const std::size_t cable : faulty_cables)
      for_each_digit(cable, [&](std::size_t level, unsigned digit, bool /*is_own*/) {
        distinct_[level].insert(digit);
      });
  }

  void classify_paths(Topology::Switch from, Topology::Switch to,
                      std::vector<PathClass>& classes) const override {
    classes.push_back({0, 1});
    unsigned stride = 1;
    for (std::size_t level = 0; from / levels_[level].leaves != to / levels_[level].leaves;
         stride *= levels_[level++].uplinks) {
      const std::size_t below = classes.size();
      unsigned first_plain = 0;
      for (unsigned uplink = 0; has_faults_ && uplink < levels_[level].uplinks; ++uplink) {
        if (!distinct_[level].contains(uplink % digits(level))) continue;
        if (uplink == first_plain) ++first_plain;
        for (std::size_t at = 0; at < below; ++at)
          classes.push_back({classes[at].index + uplink * stride, classes[at].paths});
      }
      for (PathClass& each : std::span(classes).first(below))
        each = {each.index + first_plain * stride, each.paths * plain_uplinks(level)};
      std::erase_if(classes, [](const PathClass& each) { return each.paths == 0; });
    }
  }

  [[nodiscard]] LinkClass class_of(std::size_t link) const override {
    if (!has_faults_) {
      const FatTreePlan::Level& level = levels_[level_of(link / 2)];
      return {link, static_cast<unsigned>(level.width * level.uplinks)};
    }
    unsigned links = 1;
    for_each_digit(link / 2, [&](std::size_t level, unsigned digit, bool is_own) {
      if (!distinct_[level].contains(digit))
        links *= is_own ? plain_uplinks(level) : plain_digits(level);
    });
    return {link, links};
  }

 private:
  // Below the top, parallel uplinks count as one digit, since they lead on to the same cables.
  [[nodiscard]] unsigned digits(std::size_t level) const {
    return level + 2 == levels_.size() ? levels_[level].uplinks : levels_[level].parents;
  }
  [[nodiscard]] unsigned plain_digits(std::size_t level) const {
    return digits(level) - static_cast<unsigned>(distinct_[level].size());
  }
  [[nodiscard]] unsigned plain_uplinks(std::size_t level) const {
    return plain_digits(level) * (levels_[level].uplinks / digits(level));
  }
  [[nodiscard]] std::size_t level_of(std::size_t cable) const {
    std::size_t level = 0;
    while (cable >= levels_[level + 1].first_cable) ++level;
    return level;
  }

  // Visits the cable's own uplink, and then the choices at lower levels that lead to its switch.
  void for_each_digit(std::size_t cable, const auto& visit) const {
    std::size_t level = level_of(cable);
    const FatTreePlan::Level& own = levels_[level];
    cable -= own.first_cable;
    visit(level, static_cast<unsigned>(cable % own.uplinks) % digits(level), true);
    for (std::size_t index = cable / own.uplinks % own.width; level-- > 0;
         index /= levels_[level].parents)
      visit(level, static_cast<unsigned>(index % levels_[level].parents), false);
  }

  const std::vector<FatTreePlan::Level>& levels_;
  std::vector<std::set<unsigned>> distinct_;  // by level: the digits that a fault singles out
  bool has_faults_;
};

}  // namespace

std::unique_ptr<Topology::Symmetry> fat_tree_symmetry(const FatTreePlan& plan,
                                                      std::span<const std::size_t> faulty_cables) {
  return std::make_unique<FatTreeSymmetry>(plan, faulty_cables);
}

}  // namespace collsim
