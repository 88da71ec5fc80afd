#pragma once

#include "models/system/system.hpp"

namespace collsim {

// Settles which counts of a shape follow from fabric.radix and fabric.taper, and which from keys of
// their own. A user's key overrules a preset's radix, and a user's radix a preset's key.
class Radix {
 public:
  struct Leaf {
    unsigned hosts;
    unsigned uplinks;
  };

  explicit Radix(const System& system);

  // 0 if no radix applies.
  [[nodiscard]] unsigned ports() const { return ports_; }
  [[nodiscard]] bool is_users() const { return is_users_; }
  [[nodiscard]] double taper() const;

  // True if the key is set, is not 0, and is not overruled.
  [[nodiscard]] bool is_given(const Param<int>& key) const;
  // Its value if so.
  [[nodiscard]] unsigned count(const Param<int>& key, std::size_t otherwise) const;
  // Of a leaf on which each node takes that many ports.
  [[nodiscard]] Leaf leaf(unsigned ports_per_node) const;
  // The up-links that the taper gives so many down-links.
  [[nodiscard]] unsigned uplinks_for(std::size_t downlinks) const;

 private:
  const System& system_;
  bool is_users_;
  unsigned ports_;
};

}  // namespace collsim
