#pragma once

#include <ctime>
#include <string>
#include <string_view>

namespace flamewright::http {

struct Response {
  int status = 200;
  std::string_view content_type = "text/plain";
  std::string_view body;
  std::string_view extra_fields;  // whole lines
};

// What the request asked of its response's form.
struct Manner {
  bool keep_alive = false;
  bool old_client = false;  // HTTP/1.0, which must be told that the connection stays open
  bool head_only = false;
};

// Writes responses with Server and Date fields. For one thread.
class ResponseWriter {
 public:
  void write(const Response& response, Manner manner, std::string& output);

 private:
  std::time_t second_ = -1;
  std::string common_fields_;
};

// "Sun, 06 Nov 1994 08:49:37 GMT"
std::string format_date(std::time_t timestamp);

}  // namespace flamewright::http
