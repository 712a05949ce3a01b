#include "gpu/driver/stream.h"

#include <tuple>

#include "gpu/driver/api.h"

namespace gpukern {
namespace {

CUstream create_stream() {
  CUstream stream = nullptr;
  check(driver().stream_create(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  return stream;
}

CUevent create_event(unsigned flags) {
  CUevent event = nullptr;
  check(driver().event_create(&event, flags), "create an event");
  return event;
}

}  // namespace

Stream::Stream() : handle_(create_stream(), [](CUstream stream) { driver().stream_destroy(stream); }) {}

void synchronize(StreamHandle stream) { check(driver().stream_synchronize(stream), "finish the GPU's work"); }

std::optional<std::uint64_t> identity_of(StreamHandle stream) {
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_is_capturing(stream, &capture), "use the stream");
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE) return std::nullopt;
  unsigned long long identity = 0;
  check(driver().stream_get_id(stream, &identity), "use the stream");
  return identity;
}

Capture::Capture(StreamHandle stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  check(driver().stream_get_capture_info(stream, &status, &id_, &graph_, nullptr, nullptr), "use the stream");
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) check(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "use the stream");
}

std::weak_ptr<const void> Capture::watch_graph() const {
  using Token = std::shared_ptr<const void>;
  constexpr std::string_view action = "give a graph scratch memory";
  const Token token = std::make_shared<char>();
  auto owner = std::make_unique<Token>(token);
  CUuserObject object = nullptr;
  const CUhostFn destroy = [](void* owned) { delete static_cast<Token*>(owned); };
  check(driver().user_object_create(&object, owner.get(), destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC), action);
  std::ignore = owner.release();
  const CUresult retained = driver().graph_retain_user_object(graph_, object, 1, 0);
  driver().user_object_release(object, 1);
  check(retained, action);
  return token;
}

StreamEvent::StreamEvent(Use use)
    : handle_(create_event(use == Use::timing ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
              [](CUevent event) { driver().event_destroy(event); }) {}

void StreamEvent::record(StreamHandle stream) const {
  check(driver().event_record(handle_.get(), stream), "record an event");
}

void StreamEvent::hold_back(StreamHandle stream) const {
  check(driver().stream_wait_event(stream, handle_.get(), 0), "wait for an event");
}

bool StreamEvent::is_reached() const { return driver().event_query(handle_.get()) == CUDA_SUCCESS; }

Seconds StreamEvent::since(const StreamEvent& start) const {
  float milliseconds = 0;
  check(driver().event_elapsed_time(&milliseconds, start.handle_.get(), handle_.get()), "read the GPU's clock");
  return Seconds(milliseconds / 1e3);
}

}  // namespace gpukern
