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
  Baton after{};  // for each chunk, as in a Pace
  Baton then{};
  // More to do at the root, on each chunk of the output. It takes one baton and passes the other.
  Task (*at_root)(Comm, Chunks, Baton after, Baton then) = nullptr;
};

Task up_and_down(Comm comm, Links links, Chunks chunks, Stages stages);

}  // namespace collsim
