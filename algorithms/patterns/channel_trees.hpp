// An allreduce in which chunks go up a tree while earlier ones come down it.
#pragma once

#include "algorithms/patterns/channels.hpp"

namespace collsim {

struct Chunks {
  Pieces input;
  Buffer output;  // cut like the input
  Op op;
};
Chunks share_of_channel(const Call& call, int channel);

struct Stages {
  Hook first{};    // before a chunk goes up
  Hook at_root{};  // between its ways up and down
  Hook last{};     // after it has come down
};

// Each hook runs in a branch of its own, and so needs a group or a tag of its own.
Task up_and_down(Comm comm, Links links, Chunks chunks, Stages stages);

}  // namespace collsim
