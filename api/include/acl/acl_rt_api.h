// CANN's C++ conveniences over "acl/acl_rt.h": typed pointers, optional arguments, and variants under the plain name.
//
//   float* weights = nullptr;
//   aclrtMalloc(&weights, 1024);            // aclrtMallocWithCfg
//   aclrtSynchronizeStream(stream, 1000);   // aclrtSynchronizeStreamWithTimeout
//
// Each overload reaches the same C function as CANN's does, and that is the one to mock or fail.

#pragma once

#include "acl/acl_rt.h"

#ifdef __cplusplus

// Casts to `void*` make overload resolution choose the C function.

// Streams, events and timeouts.

inline aclError aclrtCreateStream(aclrtStream* stream, uint32_t priority, uint32_t flag) {
  return aclrtCreateStreamWithConfig(stream, priority, flag);
}

inline aclError aclrtCreateEvent(aclrtEvent* event, uint32_t flag) { return aclrtCreateEventExWithFlag(event, flag); }

inline aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event, int32_t timeout) {
  return aclrtStreamWaitEventWithTimeout(stream, event, timeout);
}

inline aclError aclrtSynchronizeEvent(aclrtEvent event, int32_t timeout) {
  return aclrtSynchronizeEventWithTimeout(event, timeout);
}

inline aclError aclrtSynchronizeStream(aclrtStream stream, int32_t timeout) {
  return aclrtSynchronizeStreamWithTimeout(stream, timeout);
}

inline aclError aclrtSynchronizeDevice(int32_t timeout) { return aclrtSynchronizeDeviceWithTimeout(timeout); }

inline aclError aclrtSetOpExecuteTimeOut(uint64_t wanted, uint64_t* granted) {
  return aclrtSetOpExecuteTimeOutV2(wanted, granted);
}

// Allocation and registration.

template <typename T>
inline aclError aclrtMalloc(T** out, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* config = nullptr) {
  return aclrtMallocWithCfg(reinterpret_cast<void**>(out), size, policy, config);
}

template <typename T>
inline aclError aclrtMalloc(T** out, size_t size, aclrtMallocConfig* config = nullptr) {
  return aclrtMalloc(out, size, ACL_MEM_MALLOC_HUGE_FIRST, config);
}

template <typename T>
inline aclError aclrtMallocHost(T** out, size_t size, aclrtMallocConfig* config = nullptr) {
  return aclrtMallocHostWithCfg(reinterpret_cast<void**>(out), size, config);
}

template <typename T>
inline aclError aclrtMemAllocManaged(T** out, size_t size, uint32_t flags = ACL_RT_MEM_ATTACH_GLOBAL) {
  return aclrtMemAllocManaged(reinterpret_cast<void**>(out), size, flags);
}

template <typename T>
inline aclError aclrtHostRegister(T* host, uint64_t size, aclrtHostRegisterType type, T** device) {
  return aclrtHostRegister(static_cast<void*>(host), size, type, reinterpret_cast<void**>(device));
}

template <typename T>
inline aclError aclrtHostRegister(T* host, uint64_t size, uint32_t flag) {
  return aclrtHostRegisterV2(host, size, flag);
}

template <typename T>
inline aclError aclrtHostUnregister(T* host) {
  return aclrtHostUnregister(static_cast<void*>(host));
}

template <typename T>
inline aclError aclrtHostGetDevicePointer(T* host, T** device, uint32_t flag) {
  return aclrtHostGetDevicePointer(static_cast<void*>(host), reinterpret_cast<void**>(device), flag);
}

template <typename T>
inline aclError aclrtPointerGetAttributes(const T* pointer, aclrtPtrAttributes* attributes) {
  return aclrtPointerGetAttributes(static_cast<const void*>(pointer), attributes);
}

// Single copies.

template <typename To, typename From>
inline aclError aclrtMemcpy(To* to, size_t room, const From* from, size_t size, aclrtMemcpyKind kind) {
  return aclrtMemcpy(static_cast<void*>(to), room, static_cast<const void*>(from), size, kind);
}

template <typename To, typename From>
inline aclError aclrtMemcpyAsync(To* to, size_t room, const From* from, size_t size, aclrtMemcpyKind kind,
                                 aclrtStream stream) {
  return aclrtMemcpyAsync(static_cast<void*>(to), room, static_cast<const void*>(from), size, kind, stream);
}

template <typename To, typename From>
inline aclError aclrtMemcpy2d(To* to, size_t to_pitch, const From* from, size_t from_pitch, size_t width, size_t height,
                              aclrtMemcpyKind kind) {
  return aclrtMemcpy2d(static_cast<void*>(to), to_pitch, static_cast<const void*>(from), from_pitch, width, height,
                       kind);
}

template <typename To, typename From>
inline aclError aclrtMemcpy2dAsync(To* to, size_t to_pitch, const From* from, size_t from_pitch, size_t width,
                                   size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  return aclrtMemcpy2dAsync(static_cast<void*>(to), to_pitch, static_cast<const void*>(from), from_pitch, width, height,
                            kind, stream);
}

// Batches. Each form that takes one attribute is the general form with one range, starting at item 0.

template <typename To, typename From>
inline aclError aclrtMemcpyBatch(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                 aclrtMemcpyBatchAttr* attributes, size_t* starts, size_t ranges,
                                 size_t* /*failed*/ = nullptr) {
  return aclrtMemcpyBatchV2(reinterpret_cast<void**>(to), rooms, reinterpret_cast<void**>(from), sizes, count,
                            attributes, starts, ranges);
}

template <typename To, typename From>
inline aclError aclrtMemcpyBatch(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                 aclrtMemcpyBatchAttr attribute, size_t* /*failed*/ = nullptr) {
  size_t start = 0;
  return aclrtMemcpyBatch(to, rooms, from, sizes, count, &attribute, &start, 1);
}

template <typename To, typename From>
inline aclError aclrtMemcpyBatchAsync(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr* attributes, size_t* starts, size_t ranges,
                                      aclrtStream stream) {
  return aclrtMemcpyBatchAsyncV2(reinterpret_cast<void**>(to), rooms, reinterpret_cast<void**>(from), sizes, count,
                                 attributes, starts, ranges, stream);
}

template <typename To, typename From>
inline aclError aclrtMemcpyBatchAsync(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr attribute, aclrtStream stream) {
  size_t start = 0;
  return aclrtMemcpyBatchAsync(to, rooms, from, sizes, count, &attribute, &start, 1, stream);
}

template <typename To, typename From>
inline aclError aclrtMemcpyBatchAsync(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr* attributes, size_t* starts, size_t ranges, size_t* failed,
                                      aclrtStream stream) {
  return aclrtMemcpyBatchAsync(reinterpret_cast<void**>(to), rooms, reinterpret_cast<void**>(from), sizes, count,
                               attributes, starts, ranges, failed, stream);
}

template <typename To, typename From>
inline aclError aclrtMemcpyBatchAsync(To** to, size_t* rooms, From** from, size_t* sizes, size_t count,
                                      aclrtMemcpyBatchAttr attribute, size_t* failed, aclrtStream stream) {
  size_t start = 0;
  return aclrtMemcpyBatchAsync(to, rooms, from, sizes, count, &attribute, &start, 1, failed, stream);
}

// Prefetching managed memory.

template <typename T>
inline aclError aclrtMemManagedPrefetchAsync(const T* pointer, size_t size, aclrtMemManagedLocation location,
                                             uint32_t flags, aclrtStream stream) {
  return aclrtMemManagedPrefetchAsync(static_cast<const void*>(pointer), size, location, flags, stream);
}

template <typename T>
inline aclError aclrtMemManagedPrefetchBatchAsync(const T** pointers, size_t* sizes, size_t count,
                                                  aclrtMemManagedLocation* locations, size_t* starts, size_t ranges,
                                                  uint64_t flags, aclrtStream stream) {
  return aclrtMemManagedPrefetchBatchAsync(reinterpret_cast<const void**>(pointers), sizes, count, locations, starts,
                                           ranges, flags, stream);
}

template <typename T>
inline aclError aclrtMemManagedPrefetchBatchAsync(const T** pointers, size_t* sizes, size_t count,
                                                  aclrtMemManagedLocation location, uint64_t flags,
                                                  aclrtStream stream) {
  size_t start = 0;
  return aclrtMemManagedPrefetchBatchAsync(pointers, sizes, count, &location, &start, 1, flags, stream);
}

// Device variables, given by reference instead of by address.

template <typename T>
inline aclError aclrtGetSymbolAddress(const T& variable, void** address) {
  return aclrtGetSymbolAddress(static_cast<const void*>(&variable), address);
}

template <typename T>
inline aclError aclrtGetSymbolSize(const T& variable, size_t* size) {
  return aclrtGetSymbolSize(static_cast<const void*>(&variable), size);
}

template <typename T>
inline aclError aclrtMemcpyToSymbol(const T& variable, const void* from, size_t size, size_t offset,
                                    aclrtMemcpyKind kind) {
  return aclrtMemcpyToSymbol(static_cast<const void*>(&variable), from, size, offset, kind);
}

template <typename T>
inline aclError aclrtMemcpyToSymbolAsync(const T& variable, const void* from, size_t size, size_t offset,
                                         aclrtMemcpyKind kind, aclrtStream stream) {
  return aclrtMemcpyToSymbolAsync(static_cast<const void*>(&variable), from, size, offset, kind, stream);
}

template <typename T>
inline aclError aclrtMemcpyFromSymbol(void* to, size_t room, const T& variable, size_t size, size_t offset,
                                      aclrtMemcpyKind kind) {
  return aclrtMemcpyFromSymbol(to, room, static_cast<const void*>(&variable), size, offset, kind);
}

template <typename T>
inline aclError aclrtMemcpyFromSymbolAsync(void* to, size_t room, const T& variable, size_t size, size_t offset,
                                           aclrtMemcpyKind kind, aclrtStream stream) {
  return aclrtMemcpyFromSymbolAsync(to, room, static_cast<const void*>(&variable), size, offset, kind, stream);
}

#endif  // __cplusplus
