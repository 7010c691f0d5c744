#include "collector/agent/push/http.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <vector>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/setting.hpp"
#include "analyzer/base/text_file.hpp"

namespace flamewright {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kRequestSeconds = 60;
constexpr std::size_t kMostReplyBytes = 64 << 10;

bool fits_a_header(std::string_view value) { return std::ranges::all_of(value, absl::ascii_isprint); }

// No message repeats the URL before it is known to hold no secret.
std::string host_of_checked(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const auto part = [&parsed](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return std::string(text == nullptr ? "" : text);
  };
  const bool is_http = url.starts_with("http://") || url.starts_with("https://");
  if (!is_http || curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    throw Error(fmt::to_string(Setting::push_url), "is not an HTTP or HTTPS address",
                "Write it like http://localhost:4040.");
  }
  if (!(part(CURLUPART_USER) + part(CURLUPART_PASSWORD) + part(CURLUPART_QUERY) + part(CURLUPART_FRAGMENT))
           .empty()) {
    throw Error(fmt::to_string(Setting::push_url),
                "may hold only a host, a port and a path, since others can read a command line",
                fmt::format("Give a user with {}, and the secret with {} or {}.", Setting::push_user,
                            Setting::push_token_file, kPushTokenVariable));
  }
  return part(CURLUPART_HOST);
}

std::size_t keep_reply(char* bytes, std::size_t /*one*/, std::size_t size, void* body) {
  auto& text = *static_cast<std::string*>(body);
  text.append(bytes, std::min(size, kMostReplyBytes - text.size()));
  return size;
}

int ask_to_give_up(void* give_up, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return (*static_cast<std::function<bool()>*>(give_up))() ? 1 : 0;
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList header_list(const std::vector<std::string>& headers) {
  curl_slist* list = nullptr;
  for (const std::string& header : headers) list = curl_slist_append(list, header.c_str());
  return {list, curl_slist_free_all};
}

HttpReply perform(CURL* curl) {
  HttpReply reply;
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  const CURLcode result = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  if (result != CURLE_OK) {
    throw Error({}, reason.front() != '\0' ? reason.data() : curl_easy_strerror(result),
                result == CURLE_PEER_FAILED_VERIFICATION
                    ? fmt::format("For a CA of your own, give {}.", Setting::push_ca_file)
                    : "");
  }
  const char* type = nullptr;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (type != nullptr) reply.content_type = type;
  reply.retry_after = std::chrono::seconds(retry_after);
  return reply;
}

}  // namespace

HttpClient::HttpClient(PushSettings settings, const std::string& url)
    : settings_(std::move(settings)), handle_(curl_easy_init(), curl_easy_cleanup) {
  host_of_checked(settings_.url);
  const AsUser user;
  if (!handle_) throw Error(fmt::to_string(Setting::push_url), "libcurl could not be started");
  if (!fits_a_header(settings_.tenant))
    throw Error(fmt::to_string(Setting::push_tenant), "may hold only printable ASCII");
  if (read_token().empty() && !settings_.user.empty()) {
    throw Error(fmt::to_string(Setting::push_user), "needs a password",
                fmt::format("Give it with {} or {}.", Setting::push_token_file, kPushTokenVariable));
  }
  CURL* const curl = handle_.get();
  if (!settings_.ca_file.empty()) {
    if (!try_read_file(settings_.ca_file)) {
      throw system_error(errno, settings_.ca_file, "can't be read",
                         fmt::format("Give {} a PEM file.", Setting::push_ca_file));
    }
    curl_easy_setopt(curl, CURLOPT_CAINFO, settings_.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, fmt::format("flamewright/{}", version()).c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kRequestSeconds);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ask_to_give_up);
}

bool HttpClient::exposes_token() const {
  const std::string host = host_of_checked(settings_.url);
  const bool local = host == "localhost" || host == "[::1]" || host == "127.0.0.1";
  return settings_.url.starts_with("http://") && !local && !read_token().empty();
}

std::string HttpClient::read_token() const {
  const AsUser user;
  const char* const inherited = std::getenv(kPushTokenVariable);
  std::string token = inherited == nullptr ? "" : inherited;
  const bool from_file = !settings_.token_file.empty();
  if (from_file) {
    const std::optional<std::string> file = try_read_file(settings_.token_file);
    // The name is left out, in case the token itself was given in its place.
    if (!file)
      throw system_error(errno, fmt::to_string(Setting::push_token_file), "can't be read",
                         "Name a file with the token.");
    token = *file;
  }
  absl::StripAsciiWhitespace(&token);
  if (!fits_a_header(token) || (from_file && token.empty())) {
    throw Error(from_file ? settings_.token_file : kPushTokenVariable, "does not hold a token",
                "It must hold one line of printable ASCII, and nothing else.");
  }
  return token;
}

HttpReply HttpClient::post(std::string_view content_type, std::string_view body,
                           std::function<bool()> give_up) {
  const std::string token = read_token();
  const bool bearer = settings_.user.empty();
  const std::string credential = bearer ? token : absl::Base64Escape(settings_.user + ":" + token);
  std::vector<std::string> headers{fmt::format("Content-Type: {}", content_type), "Expect:"};
  if (!token.empty()) {
    headers.push_back(fmt::format("Authorization: {} {}", bearer ? "Bearer" : "Basic", credential));
  }
  if (!settings_.tenant.empty()) headers.push_back("X-Scope-OrgID: " + settings_.tenant);
  const HeaderList list = header_list(headers);

  CURL* const curl = handle_.get();
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                   body.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &give_up);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  HttpReply reply = perform(curl);
  if (!token.empty()) absl::StrReplaceAll({{token, "[token]"}, {credential, "[token]"}}, &reply.body);
  return reply;
}

}  // namespace flamewright
