#include "collector/experiment/measure/stats_page.hpp"

#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <memory>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "collector/experiment/conditions/system.hpp"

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

void check_selector(const std::string& selector) {
  if (selector.starts_with('/') || RE2(selector, RE2::Quiet).NumberOfCapturingGroups() == 1) return;
  throw Error(
      {}, fmt::format("'{}' selects nothing", selector),
      R"(Give a JSON pointer such as "/requests", or a pattern with one group such as 'served (\d+)'.)");
}

std::optional<std::string> select_value(const std::string& page, const std::string& selector) {
  if (!selector.starts_with('/')) {
    const std::string group = first_match(page, selector);
    return group.empty() ? std::nullopt : std::optional(group);
  }
  try {
    const Json document = Json::parse(page);
    const Json& value = document.at(Json::json_pointer(selector));
    return value.is_string() ? value.get<std::string>() : value.dump();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace flamewright::lab
