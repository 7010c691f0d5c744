#include "target-server/http/body.hpp"
#include "target-server/http/head.hpp"
#include "target-server/routes/handler.hpp"

namespace flamewright::target {
namespace {

using http::Parse;

// Cuts a connection's bytes into requests, and answers them in order.
class HttpSession final : public Session {
 public:
  HttpSession(Handler& handler, Token connection) : handler_(handler), connection_(connection) {}

  Flow receive(std::string_view& input, std::string& output) override {
    while (!input.empty() && output.size() < kOutputHighWater) {
      const std::size_t before = input.size();
      const Flow flow = upload_ ? read_body(input, output) : read_head(input, output);
      if (flow != Flow::kInput || input.size() == before) return flow;
    }
    return Flow::kInput;
  }

  Flow resume(std::string& output) override {
    handler_.finish_blocking(manner_, output);
    return after_response();
  }

  Flow time_out(std::string_view input, std::string& output) override {
    return input.empty() && !upload_ ? Flow::kClose : refuse(408, "the request came too slowly\n", output);
  }

  bool mid_message() const override { return upload_ != nullptr; }
  void closed(int /*error*/) override { handler_.open.add(-1); }

 private:
  // A request whose body is still arriving.
  struct Upload {
    std::string method, target;
    http::BodyReader reader;
    std::string body;
  };

  Flow after_response() const { return manner_.keep_alive ? Flow::kInput : Flow::kClose; }

  Flow refuse(int status, std::string_view why, std::string& output) {
    handler_.reply({.status = status, .body = why}, {}, output);
    return Flow::kClose;
  }

  Flow refuse_large_body(std::string& output) { return refuse(413, "the body is too large\n", output); }

  Flow answer(std::string_view method, std::string_view target, std::string_view body, std::string& output) {
    if (handler_.site.stopping.load(std::memory_order_relaxed)) manner_.keep_alive = false;
    const bool answered = handler_.answer({method, target, body, manner_}, connection_, output);
    return answered ? after_response() : Flow::kResume;
  }

  Flow read_head(std::string_view& input, std::string& output) {
    const Site& site = handler_.site;
    http::RequestHead head;
    const Parse result = http::parse_request(input.substr(0, site.max_header_bytes), head);
    if (result == Parse::kMalformed) return refuse(head.refusal, "the request is malformed\n", output);
    if (result == Parse::kPartial) {
      return input.size() < site.max_header_bytes ? Flow::kInput
                                                  : refuse(431, "the head is too large\n", output);
    }
    input.remove_prefix(head.bytes);
    manner_ = {head.keep_alive, head.minor_version == 0, head.method == "HEAD"};
    if (head.body.empty()) return answer(head.method, head.target, {}, output);
    if (head.body.length > site.max_body_bytes) return refuse_large_body(output);
    if (head.expects_continue) output += "HTTP/1.1 100 Continue\r\n\r\n";
    upload_ = std::make_unique<Upload>(
        Upload{std::string(head.method), std::string(head.target), http::BodyReader(head.body)});
    return Flow::kInput;
  }

  Flow read_body(std::string_view& input, std::string& output) {
    const Parse result = upload_->reader.read(input, &upload_->body);
    if (result == Parse::kMalformed) return refuse(400, "the body's chunks are malformed\n", output);
    if (upload_->reader.bytes_read() > handler_.site.max_body_bytes) return refuse_large_body(output);
    if (result == Parse::kPartial) return Flow::kInput;
    const std::unique_ptr<Upload> whole = std::move(upload_);
    return answer(whole->method, whole->target, whole->body, output);
  }

  Handler& handler_;
  const Token connection_;
  http::Manner manner_;
  std::unique_ptr<Upload> upload_;
};

}  // namespace

std::unique_ptr<Session> Handler::open_session(Token connection) {
  accepted.add(1);
  open.add(1);
  return std::make_unique<HttpSession>(*this, connection);
}

}  // namespace flamewright::target
