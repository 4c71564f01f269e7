#include <hookline/support/detail/crc32c.hpp>

#include <random>
#include <string>
#include <vector>

#include "catch.hpp"

namespace hl = hookline;

TEST_CASE("CRC-32C gives the values of RFC 3720", "[support]") {
  const auto crc_of = [](const std::string& text) { return hl::detail::crc32c(std::as_bytes(std::span{text})); };
  CHECK(crc_of("") == 0);
  CHECK(crc_of("123456789") == 0xE3069283);
  CHECK(crc_of(std::string(32, '\0')) == 0x8A9136AA);
  CHECK(crc_of(std::string(32, '\xFF')) == 0x62A8AB43);
}

TEST_CASE("CRC-32C is the same by instruction, by table, continued and joined", "[support]") {
  std::mt19937 random{1};
  std::vector<std::byte> bytes(200'000);
  for (auto& byte : bytes) byte = static_cast<std::byte>(random());
  for (int trial = 0; trial < 300; ++trial) {
    const auto all = std::span{bytes}.subspan(random() % 64, random() % (trial < 270 ? 1500 : 199'000));
    const auto cut = random() % (all.size() + 1);
    const auto expected = hl::detail::crc32c_by_table(all, 0);
    const auto first = hl::detail::crc32c(all.first(cut));
    REQUIRE(hl::detail::crc32c(all) == expected);
    REQUIRE(hl::detail::crc32c(all.subspan(cut), first) == expected);
    REQUIRE(hl::detail::crc32c_join(first, hl::detail::crc32c(all.subspan(cut)), all.size() - cut) == expected);
  }
}
