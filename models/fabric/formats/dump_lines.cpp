#include "models/fabric/formats/dump_lines.hpp"

#include "models/base/errors.hpp"
#include "models/base/text.hpp"

namespace collsim::dump {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

class Scanner {
 public:
  explicit Scanner(std::string_view line) : rest_(trim(line)) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool at_number() const { return rest_.find_first_of(digits) == 0; }

  std::string_view word() { return take(rest_.find_first_of(" \t")); }
  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    take(text.size());
    return true;
  }
  std::string_view between(char open, char close, std::string_view expected) {
    const std::size_t end = rest_.find(close, 1);
    if (!rest_.starts_with(open) || end == npos) refuse(expected);
    return take(end + 1).substr(1, end - 1);
  }
  // Port GUIDs, and the panel numbers of a chassis.
  void skip_asides() {
    while (rest_.starts_with('(') || rest_.starts_with("[ext")) {
      between(rest_.front(), rest_.front() == '(' ? ')' : ']', "a closing bracket");
    }
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    if (rest_.empty()) throw InputError("the line is cut off before {}.", expected);
    throw InputError("expected {} at {}. Is the line cut off?", expected, in_quotes(rest_));
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  std::string_view rest_;
};

int parse_port(std::string_view text) {
  return static_cast<int>(reading("the port", [&] { return parse_integer(text, 1, 254); }));
}

// `width` is such as "4x".
Bandwidth parse_rate(std::string_view width, std::string_view speed) {
  const std::string name = fmt::format("{}{}", width, speed);
  const std::optional<Bandwidth> rate = infiniband_rate(name);
  if (rate && width.ends_with('x')) return *rate;
  throw InputError(
      "the rate {} is cut off or unknown.\n  Rates run from 1xSDR to 12xXDR. An ibnetdiscover "
      "older than the fabric prints \"???\": put the rate in its place.",
      in_quotes(name));
}

// Descriptions may hold any character, so the rate is sought after the last quote.
Bandwidth rate_in_comment(std::string_view comment) {
  Scanner scanner(comment.substr(comment.rfind('"') + 1));
  while (!scanner.rest().empty()) {
    const bool numeric = scanner.at_number();
    const std::string_view word = scanner.word();
    const std::size_t x = word.find_first_not_of(digits);
    if (numeric && x != npos && word[x] == 'x') {
      return parse_rate(word.substr(0, x + 1), word.substr(x + 1));
    }
  }
  throw InputError("the comment has no rate, such as 4xEDR. Is the line cut off?");
}

DeviceLine parse_device(Scanner& scanner, Kind kind) {
  scanner.word();
  DeviceLine device{kind, scanner.between('"', '"', "a quoted id"), {}};
  const std::string_view comment = scanner.rest();
  const std::size_t open = comment.find('"');
  const std::size_t close = comment.rfind('"');
  if (open != close) device.description = trim(comment.substr(open + 1, close - open - 1));
  return device;
}

PortLine parse_port_line(Scanner& scanner) {
  PortLine line;
  line.port = parse_port(scanner.between('[', ']', "a port in brackets"));
  scanner.skip_asides();
  line.peer_id = scanner.between('"', '"', "the quoted id of the far end");
  line.peer_port = parse_port(scanner.between('[', ']', "the far end's port"));
  scanner.skip_asides();
  if (scanner.skip("#")) line.rate = rate_in_comment(scanner.rest());
  return line;
}

// Takes "<lid> <port> 0x<guid>".
std::pair<int, std::string_view> parse_list_end(Scanner& scanner) {
  scanner.word();
  if (!scanner.at_number()) scanner.refuse("a port number");
  const int port = parse_port(scanner.word());
  if (!scanner.rest().starts_with("0x")) scanner.refuse("a GUID");
  return {port, scanner.word()};
}

ListLine parse_list_line(Scanner& scanner, Kind kind) {
  const auto [port, id] = parse_list_end(scanner);
  ListLine line{{kind, id, {}}, {}};
  const std::string_view width = scanner.word();
  const std::string_view speed = scanner.word();
  if (!scanner.skip("-")) {
    const std::string_view text = scanner.rest();
    if (text.size() < 2 || !text.ends_with('\'')) scanner.refuse("a quoted description");
    line.device.description = trim(text.substr(1, text.size() - 2));
    return line;
  }
  scanner.word();
  const auto [peer_port, peer_id] = parse_list_end(scanner);
  const std::string_view names = scanner.rest();
  const std::size_t open = names.find('\'');
  const std::size_t middle = names.find("' - '", open + 1);
  if (middle == npos || !names.ends_with(')')) scanner.refuse("the descriptions of both ends");
  line.device.description = trim(names.substr(open + 1, middle - open - 1));
  line.cable = {port, peer_id, peer_port, parse_rate(width, speed)};
  return line;
}

}  // namespace

Line parse_line(std::string_view line) {
  Scanner scanner(line);
  // Error messages can open with a bracket too, but it does not hold a port number.
  if (scanner.rest().starts_with('[')) {
    const std::string_view rest = scanner.rest();
    const std::size_t close = rest.find_first_not_of(digits, 1);
    if (close == npos || (close > 1 && close <= 4 && rest[close] == ']'))
      return parse_port_line(scanner);
    return {};
  }
  const std::string_view kind = scanner.word();
  if (!scanner.at_number()) return {};
  if (kind == "Switch") return parse_device(scanner, Kind::switch_chip);
  if (kind == "Ca" || kind == "Hca") return parse_device(scanner, Kind::adapter);
  if (kind == "Rt") return parse_device(scanner, Kind::router);
  if (kind == "SW") return parse_list_line(scanner, Kind::switch_chip);
  if (kind == "CA") return parse_list_line(scanner, Kind::adapter);
  if (kind == "RT") return parse_list_line(scanner, Kind::router);
  return {};
}

}  // namespace collsim::dump
