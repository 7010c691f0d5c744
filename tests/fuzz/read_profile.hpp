#pragma once

#include <cstdint>
#include <string_view>

namespace flamewright::test {

// Tells the format of any bytes, then reads them as `name` whatever that was. They may be refused with an
// Error. What is read goes through every writer and view, and aborts where one of them breaks a promise.
int fuzz_reader(std::string_view name, const std::uint8_t* data, std::size_t size);

}  // namespace flamewright::test
