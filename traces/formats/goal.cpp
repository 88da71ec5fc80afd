// GOAL, the text format of LogGOPSim, Schedgen and ATLAHS.
#include <algorithm>

#include "traces/formats/goal_labels.hpp"
#include "traces/formats/readers.hpp"

namespace collsim::replay {
namespace {

bool is_word(std::string_view token, std::string_view keyword) {
  // Bit 0x20 is the only difference between upper and lower case in ASCII.
  return std::ranges::equal(token, keyword,
                            [](char a, char b) { return a == b || (a | 0x20) == b; });
}

// The words and marks of one line, without its comments.
class Tokens {
 public:
  void load(std::string_view line) {
    tokens_.clear();
    next_ = 0;
    while (!line.empty() && (in_comment_ || !line.starts_with("//")))
      line.remove_prefix(scan(line));
  }
  [[nodiscard]] bool is_in_comment() const { return in_comment_; }
  [[nodiscard]] std::string_view peek(std::size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : std::string_view{};
  }
  std::string_view take(std::string_view wanted) {
    if (peek().empty()) throw InputError("the line ends where {} should come.", wanted);
    return tokens_[next_++];
  }
  bool accept(std::string_view keyword) {
    if (!is_word(peek(), keyword)) return false;
    ++next_;
    return true;
  }
  void expect(std::string_view keyword) {
    if (accept(keyword)) return;
    const std::string wanted = in_quotes(keyword);
    throw InputError("{} stands where {} should.", in_quotes(take(wanted)), wanted);
  }

 private:
  static bool is_mark(char each) { return each == ':' || each == '{' || each == '}'; }
  static bool is_blank(char each) { return each == ' ' || each == '\t' || each == '\r'; }

  // Returns the number of characters consumed.
  std::size_t scan(std::string_view text) {
    if (in_comment_) {
      const std::size_t end = text.find("*/");
      in_comment_ = end == std::string_view::npos;
      return in_comment_ ? text.size() : end + 2;
    }
    if (is_blank(text.front())) return 1;
    in_comment_ = text.starts_with("/*");
    if (in_comment_) return 2;
    std::size_t size = 1;
    while (!is_mark(text.front()) && size < text.size() && !is_blank(text[size]) &&
           !is_mark(text[size]) && text[size] != '/')
      ++size;
    tokens_.push_back(text.substr(0, size));
    return size;
  }

  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
  bool in_comment_ = false;
};

std::uint64_t whole_number(std::string_view token, std::string_view what, std::uint64_t most) {
  if (const auto value = number_in<std::uint64_t>(token); value && *value <= most) return *value;
  throw InputError("{} is {}, but must be a whole number from 0 to {}.", what, in_quotes(token),
                   most);
}

class GoalReader {
 public:
  explicit GoalReader(Source& source) : source_(source), origin_{source.path()} {}

  Graph read() && {
    while (const auto line = source_.next_line()) {
      tokens_.load(*line);
      while (!tokens_.peek().empty()) {
        if (state_ == State::in_block && tokens_.accept("}")) {
          close_block();
          continue;
        }
        try {
          read_statement();
        } catch (const InputError& error) {
          throw source_.blame(error);
        }
      }
    }
    const std::string end = origin_.cite(source_.line());
    if (tokens_.is_in_comment()) throw InputError("{}: the file ends inside a comment.", end);
    if (state_ == State::at_top) throw InputError("{}: the file has no num_ranks.", end);
    if (state_ != State::between_blocks)
      throw InputError("{}: the file is cut off inside the block of rank {}.", end, rank_);
    require_all_blocks(end);
    return std::move(graph_);
  }

 private:
  enum class State : std::uint8_t { at_top, between_blocks, before_brace, in_block };

  std::uint64_t number(std::string_view what, std::uint64_t most) {
    return whole_number(tokens_.take(what), what, most);
  }
  int rank(std::string_view what) {
    return static_cast<int>(number(what, graph_.ranks.size() - 1));
  }

  void read_statement() {
    if (state_ == State::in_block) {
      read_in_block();
    } else if (state_ == State::at_top) {
      tokens_.expect("num_ranks");
      graph_.ranks.resize(number("num_ranks", max_ranks_in_job));
      if (graph_.ranks.empty()) throw InputError("num_ranks is 0.");
      state_ = State::between_blocks;
    } else if (state_ == State::between_blocks) {
      tokens_.expect("rank");
      rank_ = rank("the rank");
      if (graph_.ranks[static_cast<std::size_t>(rank_)])
        throw InputError("rank {} has a block already.", rank_);
      state_ = State::before_brace;
    } else {
      tokens_.expect("{");
      state_ = State::in_block;
    }
  }

  void read_in_block() {
    const bool on_start = is_word(tokens_.peek(1), "irequires");
    if (on_start || is_word(tokens_.peek(1), "requires")) {
      const std::string_view later = tokens_.take("a label");
      tokens_.take("requires");
      labels_.depend(later, tokens_.take("a label"), on_start, source_.line());
    } else {
      if (tokens_.peek(1) == ":") {
        labels_.define(tokens_.take("a label"), static_cast<Step>(steps_.size()));
        tokens_.expect(":");
      }
      steps_.push_back(read_operation());
    }
    if (!tokens_.peek().empty() && tokens_.peek() != "}") {
      throw InputError(
          "{} is not part of plain GOAL, which has tag, cpu and nic after an operation.",
          in_quotes(tokens_.peek()));
    }
  }

  TraceOp read_operation() {
    TraceOp op{.line = source_.line()};
    if (tokens_.accept("calc")) {
      constexpr std::uint64_t per_nanosecond = 1000;
      op.kind = TraceOp::compute;
      op.amount = per_nanosecond * number("the time", time_horizon.count() / per_nanosecond);
    } else if (tokens_.accept("send")) {
      op.kind = TraceOp::send;
      op.amount = read_size();
      tokens_.expect("to");
      op.peer = rank("the receiver");
    } else if (tokens_.accept("recv")) {
      op.kind = TraceOp::receive;
      op.amount = read_size();
      tokens_.expect("from");
      op.peer = tokens_.accept("-1") ? drivers::any_rank : rank("the sender");
    } else if (is_word(tokens_.peek(), "rank")) {
      throw InputError("the block of rank {} has no closing brace.", rank_);
    } else {
      throw InputError("{} is not an operation of plain GOAL, which has send, recv and calc.",
                       in_quotes(tokens_.take("an operation")));
    }
    read_options(op);
    return op;
  }

  Bytes read_size() {
    std::string_view size = tokens_.take("the size");
    if (size.ends_with('b') || size.ends_with('B')) {
      size.remove_suffix(1);
      return whole_number(size, "the size in bytes", largest_size);
    }
    const Bytes bytes = whole_number(size, "the size in bytes", largest_size);
    tokens_.expect("b");
    return bytes;
  }

  void read_options(TraceOp& op) {
    while (true) {
      if (tokens_.accept("tag")) {
        const bool is_any = op.kind == TraceOp::receive && tokens_.accept("-1");
        op.tag = is_any ? drivers::any_tag : number("the tag", drivers::any_tag - 1);
      } else if (tokens_.accept("cpu")) {
        op.stream = static_cast<std::uint8_t>(number("the cpu", UINT8_MAX));
      } else if (tokens_.accept("nic")) {
        op.nic = static_cast<std::uint8_t>(number("the nic", UINT8_MAX));
      } else {
        return;
      }
    }
  }

  void close_block() {
    auto order = std::exchange(labels_, {}).resolve(rank_, origin_, steps_);
    graph_.ranks[static_cast<std::size_t>(rank_)] =
        std::make_shared<RankGraph>(rank_, origin_, std::exchange(steps_, {}), std::move(order));
    state_ = State::between_blocks;
  }

  void require_all_blocks(const std::string& end) const {
    const auto first = std::ranges::find(graph_.ranks, nullptr);
    if (first == graph_.ranks.end()) return;
    const auto missing = static_cast<std::size_t>(std::ranges::count(graph_.ranks, nullptr));
    throw InputError(
        "{0}: the file has no block for {1}, the first being rank {2}, so it may be cut off.\n  "
        "For a rank that does nothing, write \"rank {2} {{}}\".",
        end, counted(missing, "rank"), first - graph_.ranks.begin());
  }

  Source& source_;
  Origin origin_;
  Tokens tokens_;
  State state_ = State::at_top;
  Graph graph_;
  int rank_ = 0;
  std::vector<TraceOp> steps_;
  GoalLabels labels_;
};

}  // namespace

Graph read_goal(Source& source) { return GoalReader(source).read(); }

}  // namespace collsim::replay
