// Contexts, which tie a thread to a device, and the streams that belong to them.
#pragma once

#include <memory>

#include "acl/handles.h"
#include "acl/stream.h"

namespace ascendstep {

struct Context {
    int32_t device;
    std::shared_ptr<Stream> defaultStream;
};

// Fails if this thread has none.
std::shared_ptr<Context> CurrentContext();

// The streams that callers made.
Handles<Stream>& Streams();

// Null means the default stream. New work needs a stream of the current context; waiting does not.
std::shared_ptr<Stream> FindStream(aclrtStream handle);
std::shared_ptr<Stream> StreamForWork(aclrtStream handle);

}  // namespace ascendstep
