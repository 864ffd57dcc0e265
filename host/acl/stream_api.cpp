// ACL's streams and events.
#include <chrono>

#include "acl/acl.h"
#include "acl/context.h"

using namespace ascendstep;

namespace {

using Clock = std::chrono::steady_clock;

struct Record {
    std::shared_ptr<Stream> stream;
    Stream::Position position;
    std::shared_ptr<std::optional<Clock::time_point>> reached;
};

// A wait refers to the latest record before it. An event that was never recorded is complete.
class Event {
public:
    std::optional<Record> Latest() const {
        const auto lock = LockTables();
        return latest_;
    }

    void Set(std::optional<Record> record) {
        const auto lock = LockTables();
        latest_.swap(record);
    }

private:
    std::optional<Record> latest_;
};

Handles<Event>& Events() { return Global<Handles<Event>>(); }

std::shared_ptr<Event> FindEvent(aclrtEvent handle) {
    auto event = Events().Find(handle);
    if (!event) Fail(ACL_ERROR_RT_INVALID_HANDLE, "the event does not exist, or was destroyed");
    return event;
}

Clock::time_point TimeOf(aclrtEvent event) {
    const auto record = FindEvent(event)->Latest();
    const auto lock = Stream::PauseAll();
    if (!record || !*record->reached) {
        Fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "the event has no time yet; record it and wait for it first");
    }
    return **record->reached;
}

std::shared_ptr<Stream> RemoveStream(aclrtStream handle) {
    if (!handle) Fail(ACL_ERROR_INVALID_PARAM, "stream is null");
    auto stream = FindStream(handle);
    Streams().Remove(handle);
    return stream;
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) {
    return Guard(__func__, [&] {
        aclrtStream& result = Required(stream, "stream");
        const auto context = CurrentContext();
        result = Streams().Add(std::make_shared<Stream>(context->defaultStream->context, context->device));
    });
}

// Priorities, flags and timeouts only affect timing, which streams do not model.
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) { return aclrtCreateStream(stream); }

aclError aclrtDestroyStream(aclrtStream stream) {
    return Guard(__func__, [&] { RemoveStream(stream)->Synchronize(); });
}

aclError aclrtDestroyStreamForce(aclrtStream stream) {
    return Guard(__func__, [&] { RemoveStream(stream)->Discard(); });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return Guard(__func__, [&] { FindStream(stream)->Synchronize(); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }

// A query runs the work that it asks about, or a polling loop would never end.
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    return Guard(__func__, [&] {
        FindStream(stream)->RunUntil();
        Required(status, "status") = ACL_STREAM_STATUS_COMPLETE;
    });
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
    return Guard(__func__, [&] {
        const auto waiting = StreamForWork(stream);
        const auto record = FindEvent(event)->Latest();
        if (record && record->stream != waiting) waiting->EnqueueWait(record->stream, record->position);
    });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
    return Guard(__func__, [&] {
        aclrtEvent& result = Required(event, "event");
        CurrentContext();
        result = Events().Add(std::make_shared<Event>());
    });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

aclError aclrtDestroyEvent(aclrtEvent event) {
    return Guard(__func__, [&] {
        FindEvent(event);
        Events().Remove(event);
    });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
    return Guard(__func__, [&] {
        const auto recorded = FindEvent(event);
        Record record{StreamForWork(stream), 0, std::make_shared<std::optional<Clock::time_point>>()};
        record.position = record.stream->Enqueue([reached = record.reached] { *reached = Clock::now(); });
        recorded->Set(std::move(record));
    });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
    return Guard(__func__, [&] {
        StreamForWork(stream);
        FindEvent(event)->Set(std::nullopt);
    });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    return Guard(__func__, [&] {
        if (const auto record = FindEvent(event)->Latest()) record->stream->RunUntil(record->position);
        Required(status, "status") = ACL_EVENT_RECORDED_STATUS_COMPLETE;
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return Guard(__func__, [&] {
        if (const auto record = FindEvent(event)->Latest()) record->stream->Synchronize(record->position);
    });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    return Guard(__func__, [&] {
        Required(ms, "ms") = std::chrono::duration<float, std::milli>(TimeOf(endEvent) - TimeOf(startEvent)).count();
    });
}
