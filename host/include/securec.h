// The bounds-checked C functions that host code uses.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstring>

using errno_t = int;

#ifndef EOK
#define EOK 0
#endif

// Each returns EOK, or ERANGE's value if `room` is too small.
inline errno_t memmove_s(void* to, size_t room, const void* from, size_t bytes) {
    if (!to || !from || bytes > room) return 34;
    std::memmove(to, from, bytes);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t bytes) {
    return memmove_s(to, room, from, bytes);
}

inline errno_t memset_s(void* to, size_t room, int value, size_t bytes) {
    if (!to) return 34;
    std::memset(to, value, bytes < room ? bytes : room);
    return bytes > room ? 34 : EOK;
}

inline errno_t strcpy_s(char* to, size_t room, const char* from) {
    return memmove_s(to, room, from, from ? std::strlen(from) + 1 : 0);
}

inline errno_t strcat_s(char* to, size_t room, const char* from) {
    const size_t used = strnlen(to, room);
    return strcpy_s(to + used, room - used, from);
}

// Each returns the length, or -1 if the text does not fit.
inline int vsnprintf_s(char* to, size_t room, size_t limit, const char* format, va_list values) {
    if (limit < room) room = limit + 1;
    const int length = std::vsnprintf(to, room, format, values);
    return static_cast<size_t>(length) < room ? length : -1;
}

inline int snprintf_s(char* to, size_t room, size_t limit, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(to, room, limit, format, values);
    va_end(values);
    return length;
}

template <typename... Values>
int sprintf_s(char* to, size_t room, const char* format, Values... values) {
    return snprintf_s(to, room, room, format, values...);
}
