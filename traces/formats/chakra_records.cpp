#include "traces/formats/chakra_records.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "traces/formats/source.hpp"

namespace collsim::replay {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

// protozero only asserts a field's wire type, so a mismatch must be caught here.
pbf_reader& as(pbf_reader& field, Wire wire) {
  if (!field.has_wire_type(wire))
    throw InputError("field {} has the wrong wire type for a Chakra trace.", field.tag());
  return field;
}
std::uint64_t varint(pbf_reader& field) { return as(field, Wire::varint).get_uint64(); }
pbf_reader message(pbf_reader& field) { return as(field, Wire::length_delimited).get_message(); }
std::string text(pbf_reader& field) { return as(field, Wire::length_delimited).get_string(); }

void append(pbf_reader& field, std::vector<std::uint64_t>& numbers) {
  if (!field.has_wire_type(Wire::length_delimited)) {
    numbers.push_back(varint(field));
    return;
  }
  for (const std::uint64_t number : field.get_packed_uint64()) numbers.push_back(number);
}

struct Attribute {
  std::string name;
  std::optional<std::int64_t> number;
  std::string text;
  std::vector<std::uint64_t> flags;
};

std::int64_t whole(double value) {
  constexpr double largest = 9e18;
  return value > -largest && value < largest ? static_cast<std::int64_t>(value) : INT64_MAX;
}

Attribute read_attribute(pbf_reader fields) {
  Attribute attribute;
  while (fields.next()) {
    switch (fields.tag()) {
      case 1:
        attribute.name = text(fields);
        break;
      case 3:
        attribute.number = whole(as(fields, Wire::fixed64).get_double());
        break;
      case 5:
        attribute.number = whole(as(fields, Wire::fixed32).get_float());
        break;
      case 7:
      case 9:
      case 11:
      case 13:
      case 27:
        attribute.number = static_cast<std::int64_t>(varint(fields));
        break;
      case 15:
      case 17:
        attribute.number = as(fields, Wire::varint).get_sint64();
        break;
      case 19:
        attribute.number = as(fields, Wire::fixed32).get_fixed32();
        break;
      case 23:
        attribute.number = as(fields, Wire::fixed32).get_sfixed32();
        break;
      case 21:
      case 25:
        attribute.number = as(fields, Wire::fixed64).get_sfixed64();
        break;
      case 28:
        for (pbf_reader list = message(fields); list.next(1);) append(list, attribute.flags);
        break;
      case 29:
        attribute.text = text(fields);
        break;
      default:
        fields.skip();
    }
  }
  return attribute;
}

void apply(const Attribute& attribute, ChakraNode& node) {
  static const std::map<std::string_view, std::optional<std::int64_t> ChakraNode::*> numbers{
      {"comm_type", &ChakraNode::comm_type},
      {"comm_size", &ChakraNode::comm_size},
      {"comm_src", &ChakraNode::comm_src},
      {"comm_dst", &ChakraNode::comm_dst},
      {"comm_tag", &ChakraNode::comm_tag},
      {"is_cpu_op", &ChakraNode::is_cpu_op},
      {"num_ops", &ChakraNode::num_ops},
      {"stream", &ChakraNode::stream},
      {"tid", &ChakraNode::tid}};
  if (const auto found = numbers.find(attribute.name); found != numbers.end()) {
    node.*found->second = attribute.number;
  } else if (attribute.name == "pg_name") {
    node.pg_name = attribute.number ? std::to_string(*attribute.number) : attribute.text;
  } else if (attribute.name == "involved_dim") {
    node.skips_a_dimension = std::ranges::count(attribute.flags, 0) > 0;
  }
}

ChakraNode::Type type_of(std::uint64_t number) {
  if (number > ChakraNode::collective)
    throw InputError("the node has the unknown type {}.", number);
  return static_cast<ChakraNode::Type>(number);
}

ChakraNode read_node(pbf_reader fields) {
  ChakraNode node;
  pbf_reader inputs;
  std::string name;
  while (fields.next()) {
    switch (fields.tag()) {
      case 1:
        node.id = varint(fields);
        break;
      case 2:
        name = text(fields);
        break;
      case 3:
        node.type = type_of(varint(fields));
        break;
      case 4:
        append(fields, node.control_dependencies);
        break;
      case 5:
        append(fields, node.data_dependencies);
        break;
      case 7:
        node.microseconds = varint(fields);
        break;
      case 8:
        inputs = message(fields);
        break;
      case 10:
        apply(read_attribute(message(fields)), node);
        break;
      default:
        fields.skip();
    }
  }
  std::string values;
  while (inputs.next(1)) values = text(inputs);
  node.named_peer = peer_in_call(name, values);
  if (node.type == ChakraNode::metadata) node.input_values = std::move(values);
  return node;
}

// Older files have no header. A node always has a varint field, and a header never does.
bool is_header(pbf_reader fields) {
  for (; fields.next(); fields.skip()) {
    if (fields.has_wire_type(Wire::varint)) return false;
  }
  return true;
}

pbf_reader next_record(Source& source) {
  const std::string_view start = source.peek(protozero::max_varint_length);
  const char* rest = start.data();
  const std::uint64_t size = protozero::decode_varint(&rest, start.data() + start.size());
  if (size > Source::longest_piece) {
    throw InputError("it claims {} bytes, which passes the limit of {}.", size,
                     format_size(Source::longest_piece));
  }
  source.skip(static_cast<std::size_t>(rest - start.data()));
  const std::string_view bytes = source.peek(size);
  if (bytes.size() < size)
    throw InputError("it is cut off, after {} of its {} bytes.", bytes.size(), size);
  source.skip(size);
  return {bytes.data(), bytes.size()};
}

}  // namespace

std::vector<ChakraNode> read_chakra_records(const Origin& origin) {
  Source source(origin.file);
  if (source.peek(1).empty()) throw InputError("{} is empty.", origin.cite(0));
  std::vector<ChakraNode> nodes;
  for (std::uint32_t record = 1; !source.peek(1).empty(); ++record) {
    try {
      const pbf_reader fields = next_record(source);
      if (record == 1 && is_header(fields)) continue;
      nodes.push_back(read_node(fields));
      nodes.back().record = record;
      if (nodes.back().type == ChakraNode::invalid && nodes.back().id == 0 && record > 2)
        throw InputError("it has neither an id nor a type, so the file is damaged.");
    } catch (const InputError& error) {
      throw InputError("{}: {}", origin.cite(record), error.what());
    } catch (const protozero::exception&) {
      throw InputError("{}: it is cut off, or no protobuf message.", origin.cite(record));
    }
  }
  return nodes;
}

}  // namespace collsim::replay
