#include "io/http/curl_transport.h"

#include <map>

#include "base/error.h"
#include "io/http/curl_request.h"

namespace io {
namespace {

// Data that arrives this soon after a request has begun may have been on its way already.
constexpr Duration kUnderWay(1000);

// The scheme, host and port. Empty for a Unix socket, whose connections cannot be lost without notice.
std::string PeerOf(const HttpRequest& request) {
  if (!request.unix_socket.empty()) return "";
  return request.url.substr(0, request.url.find('/', std::string_view("https://").size()));
}

class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(Loop& loop) : loop_(loop) {
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) FailInternal("cannot start libcurl");
    multi_ = curl_multi_init();
    curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, OnSocket);
    curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, OnTimer);
    curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, 16L);
  }
  ~CurlTransport() override {
    curl_multi_cleanup(multi_);
    curl_global_cleanup();
  }

  Pending Send(HttpRequest request, ReplyHandler on_reply) override {
    const uint64_t id = ++last_id_;
    Transfer& transfer = transfers_.try_emplace(id, std::move(request), std::move(on_reply)).first->second;
    transfer.heard = loop_.Now();
    if (const auto failed = failed_at_.find(transfer.peer); failed != failed_at_.end())
      transfer.curl.AvoidConnectionsOlderThan(std::chrono::ceil<std::chrono::seconds>(loop_.Now() - failed->second));
    curl_multi_add_handle(multi_, transfer.curl.handle());
    if (transfer.curl.request().on_data) TimeOutAfter(transfer.curl.request().timeout, id, transfer);
    return std::make_unique<Ticket>(*this, id);
  }

 private:
  struct Transfer {
    Transfer(HttpRequest request, ReplyHandler handler) : curl(std::move(request)), on_reply(std::move(handler)) {}
    CurlRequest curl;
    ReplyHandler on_reply;
    std::string peer = PeerOf(curl.request());
    Instant heard;  // When it began, or last brought data.
    std::optional<CURLcode> result;
    Pending silence;
  };

  class Ticket final : public Operation {
   public:
    Ticket(CurlTransport& transport, uint64_t id) : transport_(transport), id_(id) {}
    ~Ticket() override { transport_.Remove(id_); }

   private:
    CurlTransport& transport_;
    uint64_t id_;
  };

  static int OnSocket(CURL* /*handle*/, curl_socket_t fd, int wanted, void* self, void* /*socket_data*/) {
    auto& that = *static_cast<CurlTransport*>(self);
    const auto watch = [&](int poll, int select, Loop::Direction direction) {
      if (wanted != poll && wanted != CURL_POLL_INOUT) {
        that.sockets_.erase({fd, direction});
      } else if (Pending& slot = that.sockets_[{fd, direction}]; !slot) {
        slot = that.loop_.WhenReady(fd, direction, [&that, fd, select] { that.Advance(fd, select); });
      }
    };
    watch(CURL_POLL_IN, CURL_CSELECT_IN, Loop::Direction::kRead);
    watch(CURL_POLL_OUT, CURL_CSELECT_OUT, Loop::Direction::kWrite);
    return 0;
  }

  static int OnTimer(CURLM* /*multi*/, long milliseconds, void* self) {
    auto& that = *static_cast<CurlTransport*>(self);
    that.timer_.reset();
    if (milliseconds >= 0) {
      that.timer_ = that.loop_.After(Duration(milliseconds), [&that] { that.Advance(CURL_SOCKET_TIMEOUT, 0); });
    }
    return 0;
  }

  void TimeOutAfter(Duration delay, uint64_t id, Transfer& transfer) {
    transfer.silence = loop_.After(delay, [this, id] {
      transfers_.at(id).result = CURLE_OPERATION_TIMEDOUT;
      Deliver(id);
    });
  }

  // What breaks one connection, such as a load balancer that hangs, has mostly broken all to that peer. Each would take
  // its own timeout to show that. So the idle ones are given up, and after a timeout the streams silent for as long.
  void DistrustConnections(const Transfer& failed) {
    failed_at_[failed.peer] = loop_.Now();
    if (failed.result != CURLE_OPERATION_TIMEDOUT) return;
    for (auto& [id, other] : transfers_) {
      if (other.peer == failed.peer && other.curl.request().on_data && other.heard <= failed.heard + kUnderWay)
        TimeOutAfter({}, id, other);
    }
  }

  size_t Http2BytesReceived() const {
    size_t total = 0;
    for (const auto& [id, transfer] : transfers_) {
      if (transfer.curl.request().http2) total += transfer.curl.received();
    }
    return total;
  }

  void Advance(curl_socket_t fd, int events) {
    const size_t before = Http2BytesReceived();
    int running = 0;
    curl_multi_socket_action(multi_, fd, events, &running);
    // Over HTTP/2, libcurl 7.88 may stop with bytes read from the socket but not handed over. Going on through the
    // loop keeps a peer that never stops sending from holding it up.
    if (Http2BytesReceived() == before) {
      again_.erase(fd);
    } else {
      again_[fd] = loop_.After({}, [this, fd, events] { Advance(fd, events); });
    }
    int queued = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_, &queued)) {
      for (auto& [id, transfer] : transfers_) {
        if (transfer.curl.handle() == message->easy_handle) transfer.result = message->data.result;
      }
    }
    // A callback may start or cancel any transfer, so go by ids.
    for (auto next = transfers_.begin(); next != transfers_.end();) {
      const uint64_t id = next->first;
      Deliver(id);
      next = transfers_.upper_bound(id);
    }
  }

  void Deliver(uint64_t id) {
    Transfer& transfer = transfers_.at(id);
    if (const auto data = transfer.curl.TakeStreamed()) {
      transfer.heard = loop_.Now();
      TimeOutAfter(transfer.curl.request().timeout, id, transfer);
      const auto on_data = transfer.curl.request().on_data;
      on_data(*data);
      if (!transfers_.contains(id)) return;
    }
    if (!transfer.result) return;
    if (transfer.result != CURLE_OK && !transfer.peer.empty()) DistrustConnections(transfer);
    HttpReply reply = transfer.curl.TakeReply(*transfer.result);
    const ReplyHandler on_reply = std::move(transfer.on_reply);
    Remove(id);
    on_reply(std::move(reply));
  }

  void Remove(uint64_t id) {
    const auto found = transfers_.find(id);
    if (found == transfers_.end()) return;
    curl_multi_remove_handle(multi_, found->second.curl.handle());
    transfers_.erase(found);
  }

  Loop& loop_;
  CURLM* multi_ = nullptr;
  uint64_t last_id_ = 0;
  std::map<uint64_t, Transfer> transfers_;
  std::map<std::pair<int, Loop::Direction>, Pending> sockets_;
  std::map<int, Pending> again_;
  std::map<std::string, Instant> failed_at_;  // By peer: when a connection last failed.
  Pending timer_;
};

}  // namespace

std::unique_ptr<Transport> MakeCurlTransport(Loop& loop) { return std::make_unique<CurlTransport>(loop); }

}  // namespace io
