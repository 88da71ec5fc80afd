#pragma once

namespace collsim {

// The pairs of the point-to-point operations, as in OSU's multi-pair tests: rank r leads, and r +
// P/2 follows. With odd P the last rank does neither; a lone rank does both, with itself.
struct Pairing {
  Pairing(int rank, int ranks)
      : leads(ranks == 1 || rank < ranks / 2),
        follows(ranks == 1 || (!leads && rank < ranks / 2 * 2)),
        peer(leads ? rank + ranks / 2 : rank - ranks / 2) {}

  static int pairs(int ranks) { return ranks == 1 ? 1 : ranks / 2; }

  bool leads;
  bool follows;
  int peer;
};

}  // namespace collsim
