// SMPI misplaces the data of many derived datatypes: nested ones, subarrays, and those whose last
// block does not end their extent. So under SMPI, every constructor makes a flat struct instead.
#include "mpi/pmpi/intercept.hpp"

#ifdef SMPI_H

#include <unordered_map>

namespace collsim::mpi {
namespace {

// MPI's type map, in runs of one predefined type.
class TypeMap {
 public:
  static TypeMap of(MPI_Datatype type) {
    if (const auto known = derived().find(type); known != derived().end()) return known->second;
    if (type == MPI_DATATYPE_NULL) throw RunError("a datatype is null.");
    TypeMap map;
    MPI_Aint unused = 0;
    MPI_Aint size = 0;
    if (type != MPI_LB && type != MPI_UB) {
      PMPI_Type_get_extent(type, &unused, &size);
      map.runs_.push_back({0, 1, type, size});
      map.alignment_ = alignment_of(type, size);
    }
    map.lower_ = Bound{0, type == MPI_LB};
    map.upper_ = Bound{size, type == MPI_UB};
    return map;
  }

  [[nodiscard]] MPI_Aint extent() const { return upper().offset - lower().offset; }

  // Appends `count` consecutive elements.
  TypeMap& add(const TypeMap& element, MPI_Aint displacement, int count) {
    if (count < 0) throw RunError("a block length is {}.", count);
    if (count == 0 || !element.lower_) return *this;
    for (const MPI_Aint start : {displacement, displacement + (count - 1) * element.extent()}) {
      include(lower_, {start + element.lower().offset, element.lower().is_explicit}, std::less());
      include(upper_, {start + element.upper().offset, element.upper().is_explicit},
              std::greater());
    }
    alignment_ = std::max(alignment_, element.alignment_);
    const bool is_dense = element.runs_.size() == 1 && element.runs_[0].bytes() == element.extent();
    for (int index = 0; index < (is_dense ? 1 : count); ++index) {
      for (Run run : element.runs_) {
        run.offset += displacement + index * element.extent();
        if (is_dense) run.count *= count;
        append(run);
      }
    }
    return *this;
  }

  TypeMap& resize(MPI_Aint lower_bound, MPI_Aint extent) {
    lower_ = Bound{lower_bound, true};
    upper_ = Bound{lower_bound + extent, true};
    return *this;
  }

  // As a C compiler pads a struct.
  TypeMap& align() {
    if (upper_ && !upper_->is_explicit)
      upper_->offset += (alignment_ - extent() % alignment_) % alignment_;
    return *this;
  }

  // SMPI starts the next element where the last block ends, and ignores the first block's
  // displacement there. Empty blocks at both ends make that right.
  int create(MPI_Datatype* type) const {
    std::vector<int> lengths{0};
    std::vector<MPI_Aint> offsets{0};
    std::vector<MPI_Datatype> types{MPI_BYTE};
    for (const Run& run : runs_) {
      if (run.count > INT_MAX) throw RunError("SMPI cannot hold a block of {} values.", run.count);
      lengths.push_back(static_cast<int>(run.count));
      offsets.push_back(run.offset);
      types.push_back(run.type);
    }
    lengths.insert(lengths.end(), {1, 1, 0});
    offsets.insert(offsets.end(), {lower().offset, upper().offset, extent()});
    types.insert(types.end(), {MPI_LB, MPI_UB, MPI_BYTE});
    const bool is_plain = runs_.size() == 1 && runs_[0].offset == 0 && lower().offset == 0 &&
                          runs_[0].bytes() == extent();
    return record(is_plain
                      ? PMPI_Type_contiguous(lengths[1], types[1], type)
                      : PMPI_Type_create_struct(static_cast<int>(lengths.size()), lengths.data(),
                                                offsets.data(), types.data(), type),
                  type);
  }

  int record(int error, const MPI_Datatype* type) const {
    if (error == MPI_SUCCESS) derived()[*type] = *this;
    return error;
  }

 private:
  struct Run {
    MPI_Aint offset;
    MPI_Aint count;
    MPI_Datatype type;
    MPI_Aint value_size;

    [[nodiscard]] MPI_Aint bytes() const { return count * value_size; }
  };
  struct Bound {
    MPI_Aint offset = 0;
    bool is_explicit = false;  // from MPI_Type_create_resized or a marker, which overrides the data
  };

  // Of all ranks. A freed handle's entry is overwritten when SMPI reuses its address.
  static std::unordered_map<MPI_Datatype, TypeMap>& derived() {
    static std::unordered_map<MPI_Datatype, TypeMap> maps;
    return maps;
  }

  static MPI_Aint alignment_of(MPI_Datatype type, MPI_Aint size) {
    const std::array pairs{MPI_C_FLOAT_COMPLEX,
                           MPI_C_DOUBLE_COMPLEX,
                           MPI_C_LONG_DOUBLE_COMPLEX,
                           MPI_2INT,
                           MPI_SHORT_INT,
                           MPI_FLOAT_INT,
                           MPI_LONG_INT,
                           MPI_DOUBLE_INT,
                           MPI_LONG_DOUBLE_INT};
    return std::max<MPI_Aint>(std::ranges::count(pairs, type) > 0 ? size / 2 : size, 1);
  }

  static void include(std::optional<Bound>& bound, Bound other, const auto& is_beyond) {
    if (!bound || (other.is_explicit == bound->is_explicit ? is_beyond(other.offset, bound->offset)
                                                           : other.is_explicit))
      bound = other;
  }

  [[nodiscard]] Bound lower() const { return lower_.value_or(Bound{}); }
  [[nodiscard]] Bound upper() const { return upper_.value_or(Bound{}); }

  void append(const Run& run) {
    if (!runs_.empty() && runs_.back().type == run.type &&
        runs_.back().offset + runs_.back().bytes() == run.offset) {
      runs_.back().count += run.count;
    } else {
      runs_.push_back(run);
    }
  }

  std::vector<Run> runs_;
  std::optional<Bound> lower_;  // both unset for an empty type
  std::optional<Bound> upper_;
  MPI_Aint alignment_ = 1;
};

// A constructor's argument is an array with a value for each block, or one value for all.
int length_of(int length, int /*block*/) { return length; }
int length_of(const int* lengths, int block) { return lengths[block]; }
MPI_Aint start_of(MPI_Aint stride, int block) { return stride * block; }
template <class Number>
MPI_Aint start_of(const Number* starts, int block) {
  return starts[block];
}

enum class Unit : std::uint8_t { byte, element };

int create_blocks(int count, auto lengths, auto starts, Unit unit, MPI_Datatype old,
                  MPI_Datatype* type) {
  if (count < 0) throw RunError("a count is {}.", count);
  const TypeMap element = TypeMap::of(old);
  TypeMap map;
  for (int block = 0; block < count; ++block) {
    map.add(element, start_of(starts, block) * (unit == Unit::byte ? 1 : element.extent()),
            length_of(lengths, block));
  }
  return map.create(type);
}

int create_struct(int count, const int* lengths, const MPI_Aint* starts, const MPI_Datatype* olds,
                  MPI_Datatype* type) {
  if (count < 0) throw RunError("a count is {}.", count);
  TypeMap map;
  for (int block = 0; block < count; ++block)
    map.add(TypeMap::of(olds[block]), starts[block], lengths[block]);
  return map.align().create(type);
}

int create_subarray(int dimensions, const int* sizes, const int* parts, const int* starts,
                    int order, MPI_Datatype old, MPI_Datatype* type) {
  TypeMap map = TypeMap::of(old);
  for (int step = 0; step < dimensions; ++step) {
    const int axis = order == MPI_ORDER_C ? dimensions - 1 - step : step;
    if (starts[axis] < 0 || parts[axis] > sizes[axis] - starts[axis])
      throw RunError("the subarray does not lie within its array, in dimension {}.", axis);
    const MPI_Aint extent = map.extent();
    map = TypeMap().add(map, starts[axis] * extent, parts[axis]).resize(0, sizes[axis] * extent);
  }
  return map.create(type);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COLLSIM_BLOCKS(name, unit) \
  COLLSIM_INTERCEPT(name, 5, local, create_blocks(a0, a1, a2, Unit::unit, a3, a4))
// NOLINTEND(bugprone-macro-parentheses)

COLLSIM_BLOCKS(Type_vector, element)
COLLSIM_BLOCKS(Type_hvector, byte)
COLLSIM_BLOCKS(Type_create_hvector, byte)
COLLSIM_BLOCKS(Type_indexed, element)
COLLSIM_BLOCKS(Type_create_indexed, element)
COLLSIM_BLOCKS(Type_hindexed, byte)
COLLSIM_BLOCKS(Type_create_hindexed, byte)
COLLSIM_BLOCKS(Type_create_indexed_block, element)
COLLSIM_BLOCKS(Type_create_hindexed_block, byte)
COLLSIM_INTERCEPT(Type_contiguous, 3, local, create_blocks(1, a0, 0, Unit::byte, a1, a2))
COLLSIM_INTERCEPT(Type_struct, 5, local, create_struct(a0, a1, a2, a3, a4))
COLLSIM_INTERCEPT(Type_create_struct, 5, local, create_struct(a0, a1, a2, a3, a4))
COLLSIM_INTERCEPT(Type_create_subarray, 7, local, create_subarray(a0, a1, a2, a3, a4, a5, a6))
COLLSIM_INTERCEPT(Type_create_resized, 4, local, TypeMap::of(a0).resize(a1, a2).create(a3))
COLLSIM_INTERCEPT(Type_dup, 2, local, TypeMap::of(a0).record(library(), a1))

}  // namespace collsim::mpi

#endif
