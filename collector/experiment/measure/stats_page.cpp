#include "collector/experiment/measure/stats_page.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>

namespace flamewright::lab {
namespace {

constexpr std::size_t kLongestPage = std::size_t{16} << 20;

std::size_t keep_page(const char* bytes, std::size_t /*one*/, std::size_t count, void* page) {
  return static_cast<std::string*>(page)->append(bytes, count).size() > kLongestPage ? 0 : count;
}

std::optional<std::string> transfer(const std::string& url, bool connect_only) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  std::string page;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, 30L);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECT_ONLY, connect_only ? 1L : 0L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, keep_page);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &page);
  return curl_easy_perform(curl.get()) == CURLE_OK ? std::optional(page) : std::nullopt;
}

}  // namespace

std::optional<std::string> fetch_page(const std::string& url) { return transfer(url, false); }

bool accepts_connections(const std::string& host, int port) {
  return transfer(fmt::format("http://{}:{}/", host, port), true).has_value();
}

}  // namespace flamewright::lab
