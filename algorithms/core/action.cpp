#include "algorithms/core/action.hpp"

#include <array>
#include <string_view>

#include "algorithms/core/operations.hpp"
#include "models/base/errors.hpp"

namespace collsim::detail {

std::string describe(Where where) {
  // Keep the folder, as several operations have a trees.cpp.
  const std::string_view path = where.file_name();
  const std::size_t file = path.rfind('/');
  const std::size_t folder = file == std::string_view::npos || file == 0
                                 ? std::string_view::npos
                                 : path.rfind('/', file - 1);
  return fmt::format("{}:{}", path.substr(folder + 1), where.line());
}

std::string describe(const Buffer& buffer) {
  static constexpr std::array names{"input", "output", "data", "scratch"};
  const RegionId region = std::min<RegionId>(BufferAccess::region(buffer), names.size() - 1);
  const std::uint64_t first = BufferAccess::offset(buffer);
  return fmt::format("{}[{}, {})", names.at(region), first, first + buffer.count());
}

std::string describe(const Action& action) {
  const int peer = number(action.peer);
  const std::string source = describe(action.source);
  const std::string target = describe(action.target);
  switch (action.kind) {
    case Action::send:
      return fmt::format("send {} to rank {}", source, peer);
    case Action::recv:
      return fmt::format("receive {} from rank {}", target, peer);
    case Action::recv_reduce:
      return fmt::format("receive from rank {} and reduce into {}", peer, target);
    case Action::expose:
      return fmt::format("expose {} to rank {}", source, peer);
    case Action::attach:
      return fmt::format("attach a buffer of rank {}", peer);
    case Action::put:
      return fmt::format("put {} into {} of rank {}", source, target, peer);
    case Action::signal:
      return fmt::format("signal rank {}", peer);
    case Action::wait_signal:
      return fmt::format("get a signal from rank {}", peer);
    case Action::get:
      return fmt::format("get {} of rank {} into {}", source, peer, target);
    case Action::copy:
      return fmt::format("copy {} into {}", source, target);
    case Action::reduce:
      return fmt::format("reduce {} and {} into {}", source, describe(action.operand), target);
    case Action::offload:
      return fmt::format("offload {} into {}", source, target);
    case Action::pause:
      return "let its back end work";
    default:
      return "join a branch";
  }
}

void throw_mismatch(const Action& outgoing, const Action& incoming) {
  const auto line = [](const Action& action, const Buffer& buffer) {
    return fmt::format("  rank {} asks at {} to {} ({} x {})", number(action.rank),
                       describe(action.where), describe(action), buffer.count(),
                       name_of(buffer.datatype()));
  };
  throw RunError("matches a send and a receive of different sizes:\n{}\n{}",
                 line(outgoing, outgoing.source), line(incoming, incoming.target));
}

void throw_bad_slice(std::uint64_t first, std::uint64_t count, std::uint64_t size, Where where) {
  throw RunError("leaves its buffer:\n  {} takes {} elements from element {} of a buffer of {}",
                 describe(where), count, first, size);
}

void throw_bad_block(int first, int last, int blocks, Where where) {
  throw RunError("leaves its buffer:\n  {} takes blocks [{}, {}) of {}", describe(where), first,
                 last, blocks);
}

void throw_too_many_segments(std::uint64_t segments) {
  throw InputError("{} segments in a buffer are past the limit of {}.", segments, max_segments);
}

}  // namespace collsim::detail
