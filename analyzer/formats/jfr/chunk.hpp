#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// A JFR file is a series of chunks. Each describes its own types, and holds events and the constants that
// they refer to.
namespace flamewright::jfr {

struct Type;

struct Field {
  std::string name;
  const Type* type = nullptr;
  bool is_array = false;
  bool is_constant = false;  // only its key is written
};

struct Type {
  enum class Encoding : std::uint8_t { fields, varint, byte, float32, float64, string };

  std::string name;
  Encoding encoding = Encoding::fields;
  std::vector<Field> fields;
};

class Chunk;

// Something in a chunk, decoded only as far as it is asked for. What a null one is asked for is null, 0 or
// empty.
class Value {
 public:
  Value() = default;
  Value(Chunk& chunk, const Type& type, std::size_t position)
      : chunk_(&chunk), type_(&type), position_(position) {}

  explicit operator bool() const { return chunk_ != nullptr; }
  // The same for all references to one constant.
  std::size_t identity() const { return position_; }
  std::string_view type_name() const { return type_->name; }

  Value operator[](std::string_view name) const;
  std::vector<Value> elements(std::string_view name) const;
  std::int64_t integer() const;
  // Of a string, or of a type that only wraps one, as a symbol does.
  std::string text() const;

 private:
  Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  std::size_t position_ = 0;
};

// Throws Error, without a place, on what is damaged.
class Chunk {
 public:
  static constexpr std::size_t kHeaderBytes = 68;

  // The size of the chunk that has this header.
  static std::uint64_t size_of(std::string_view header);

  // `bytes` must outlive it.
  explicit Chunk(std::string_view bytes);

  void for_each_event(absl::FunctionRef<void(const Value&)> visit);

  std::int64_t start_time() const { return start_time_; }  // nanoseconds since 1970
  std::int64_t duration() const { return duration_; }
  std::int64_t nanos_of(std::int64_t ticks) const;
  std::int64_t nanos_since_start(std::int64_t timestamp) const;

 private:
  friend class Value;

  void spend(std::uint64_t bytes);
  std::string_view take(std::size_t& at, std::uint64_t size);
  std::uint64_t varint(std::size_t& at);
  std::string string(std::size_t& at, int depth);
  void skip(const Type& type, std::size_t& at, int depth);
  void skip_field(const Field& field, std::size_t& at, int depth);
  Value value_of(const Field& field, std::size_t at);
  // Null when `type` has no such field. Otherwise `at` is moved there.
  const Field* find_field(const Type& type, std::string_view name, std::size_t& at);

  void read_metadata(std::size_t at);
  void read_element(std::size_t& at, const std::vector<std::string>& strings, Type* owner, int depth);
  void read_constants(std::size_t batch);

  std::string_view bytes_;
  std::uint64_t budget_;  // of bytes to go over, since a few can refer to many
  std::int64_t start_time_ = 0, duration_ = 0, start_ticks_ = 0, ticks_per_second_ = 0;
  std::map<std::uint64_t, Type> types_;  // by id. They never move
  const Type* string_type_ = nullptr;
  absl::flat_hash_map<std::pair<const Type*, std::uint64_t>, std::size_t> constants_;
};

}  // namespace flamewright::jfr
