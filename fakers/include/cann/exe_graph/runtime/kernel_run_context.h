// The bytes of every context. The context classes are views of a KernelRunContext.
#pragma once

#include <stddef.h>

typedef void (*FreeCallback)(void*);

// One slot. A value of up to 8 bytes lies in place and a larger one is pointed to; the reader's type decides.
typedef struct {
  union {
    void* pointer;
    unsigned char inplace[sizeof(void*)];
  } data;
  FreeCallback deleter;
} AsyncAnyValue;

typedef struct {
  size_t input_size;
  size_t output_size;
  const void* compute_node_info;
  const void* kernel_extend_info;
  AsyncAnyValue** output_start;
  AsyncAnyValue* values[1];  // all inputs, then all outputs
} KernelRunContext;
